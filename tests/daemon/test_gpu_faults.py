"""What the daemon does when a scripted GPU fails."""

import os
import time

import pytest

from support.oracle import series, window_ends

SAMPLES = series(300_000)


@pytest.fixture
def faulty(start_daemon):
    def start(fault, *flags):
        env = {**os.environ, "FAULT": fault}
        return start_daemon(
            *flags, "--metrics", "127.0.0.1:0", program="gpuchunkd-scripted", env=env
        )

    return start


def assert_retryable(reply, words):
    reply.assert_failed("device_failed", words)
    assert reply.done["retryable"]


def test_a_passing_failure_leaves_the_daemon_serving(faulty, connect):
    daemon = faulty("passing")
    wire = connect(daemon.local)
    assert daemon.fetch("/healthz") == (200, "ok\n")
    assert_retryable(wire.run(SAMPLES), "scripted failure")
    assert wire.run(SAMPLES).ends() == window_ends(SAMPLES)
    assert not wire.ask("devices").of_op("device")[0]["valid"]
    status, text = daemon.fetch("/healthz")
    assert status == 200
    assert text.startswith("degraded: gpu:0 is out of the pool: ")
    samples = daemon.samples()
    assert samples['gpuchunk_device_valid{device="gpu:0"}'] == 0
    labels = 'method="window",device="gpu:0",code="device_failed"'
    assert samples[f"gpuchunk_job_errors_total{{{labels}}}"] == 1


def test_a_gpu_that_the_settings_leave_out_is_no_fault(faulty):
    assert faulty("passing", "--min-device-memory", "1T").fetch("/healthz") == (200, "ok\n")


def test_a_sticky_error_drains_the_daemon_and_fails_it(faulty, connect):
    daemon = faulty("sticky")
    daemon.expected_status = 1
    wire = connect(daemon.local)
    on_cpu = wire.start(SAMPLES, device="cpu", more=True)
    assert_retryable(wire.run(SAMPLES), "scripted failure")
    daemon.wait_for_log("only a restart mends\n.*draining")
    assert daemon.fetch("/healthz")[0] == 503
    assert wire.status()["health"] == "failed"
    wire.write(on_cpu)
    assert wire.finish(on_cpu).ends() == window_ends(SAMPLES)
    assert daemon.wait() == 1


def test_a_hang_fails_running_and_queued_jobs_and_then_the_daemon(faulty, connect, memfd):
    daemon = faulty("hang", "--hang-timeout", "1s", "--drain-timeout", "100ms")
    daemon.expected_status, daemon.may_give_up = 1, True
    wire = connect(daemon.local)
    region = wire.attach(memfd(SAMPLES), SAMPLES.nbytes)
    for job in [wire.start(region=region, size=SAMPLES.nbytes) for _ in range(20)]:
        assert_retryable(wire.finish(job), "hung")
    daemon.wait_for_log("gpu:0 is dropped: the device has hung")
    assert daemon.wait() == 1


def test_a_sticky_error_in_the_self_test_starts_no_cycle_of_restarts(faulty, connect):
    daemon = faulty("sticky self-test", "--hang-timeout", "200ms")
    time.sleep(0.3)
    assert daemon.fetch("/healthz")[1].startswith("degraded: gpu:0")
    connect(daemon.local).assert_served()
