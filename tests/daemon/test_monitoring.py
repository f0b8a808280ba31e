"""`status`, /metrics, /healthz and the log."""

import os
import shutil
import socket
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import pytest

from support.daemon import PATIENCE_SECONDS, wait_until
from support.wire import table

ON_CPU = 'method="window",device="cpu"'


@pytest.fixture
def watched(start_daemon):
    return start_daemon("--metrics", "127.0.0.1:0", "--devices", "none")


@pytest.fixture
def busy_wire(watched, connect):
    """Two jobs have succeeded, one has failed, one was refused, and one is open."""
    wire = connect(watched.local)
    wire.run(bytes(400)).succeeded()
    wire.run(bytes(800)).succeeded()
    wire.run(bytes(3)).assert_failed("bad_input")
    wire.run(method="widow").assert_failed("unknown_method")
    wire.start(more=True)
    wire.sync()
    return wire


def test_status_counts_jobs(busy_wire):
    report = busy_wire.status()
    expected = {"health": "ok", "connections": 1, "input_bytes": 1200}
    expected |= {"jobs_active": 1, "jobs_done": 2, "jobs_failed": 1}
    assert report.items() >= expected.items()


def test_metrics_count_jobs(watched, busy_wire):
    samples = watched.samples()
    expected = {
        f"jobs_total{{{ON_CPU}}}": 2,
        f"input_bytes_total{{{ON_CPU}}}": 1200,
        f"jobs_active{{{ON_CPU}}}": 1,
        f"jobs_queued{{{ON_CPU}}}": 0,
        f"job_duration_seconds_count{{{ON_CPU}}}": 2,
        f'job_duration_seconds_bucket{{{ON_CPU},le="+Inf"}}': 2,
        'job_errors_total{method="window",device="none",code="bad_input"}': 1,
        'jobs_total{method="xet",device="cpu"}': 0,
        'refusals_total{code="unknown_method"}': 1,
        'resource_used{resource="jobs"}': 1,
    }
    assert {name: samples[f"gpuchunk_{name}"] for name in expected} == expected
    assert all(name.startswith("gpuchunk_") for name in samples)
    busy_wire.close()
    held = ("gpuchunk_resource_used", "gpuchunk_jobs_active")
    wait_until(lambda: not any(n for name, n in watched.samples().items() if name.startswith(held)))


def test_items_that_fail_count_as_no_input(watched, connect, memfd):
    wire = connect(watched.local)
    region = wire.attach(memfd(size=64), 64)
    wire.run(table(64, 2**60, 0, 0), region=region, items=2).succeeded()
    assert wire.status()["input_bytes"] == 64


@contextmanager
def idle_scrapers(daemon, hosts):
    """More than the daemon takes, from that many loopback addresses."""
    with ExitStack() as stack:
        for i in range(400):
            source = (f"127.0.0.{2 + i % hosts}", 0)
            last = socket.create_connection(daemon.metrics.split(":"), PATIENCE_SECONDS, source)
            stack.enter_context(last)
        assert last.recv(1) == b""
        yield


def is_healthy(daemon):
    with suppress(OSError):
        return daemon.fetch("/healthz") == (200, "ok\n")


def test_one_host_cannot_crowd_out_the_health_checks(watched):
    with idle_scrapers(watched, hosts=1):
        assert is_healthy(watched)


def test_health_checks_go_on_after_too_many_connections(watched):
    with idle_scrapers(watched, hosts=100):
        pass
    wait_until(lambda: is_healthy(watched))


def test_jobs_that_wait_for_a_worker_are_queued(watched, connect, memfd):
    wire = connect(watched.local)
    region = wire.attach(memfd(size=1 << 28), 1 << 28)
    for _ in range(20):
        wire.start(region=region, size=1 << 28, cuts="count")
    wait_until(lambda: watched.samples()[f"gpuchunk_jobs_queued{{{ON_CPU}}}"] > 10)


@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
@pytest.mark.usefixtures("busy_wire")
def test_promtool_accepts_the_metrics(watched):
    text = watched.fetch("/metrics")[1]
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)


def test_health_fails_while_draining(watched, busy_wire):
    assert watched.fetch("/healthz") == (200, "ok\n")
    assert watched.fetch("/")[0] == 404
    watched.process.terminate()
    watched.wait_for_log("draining")
    assert watched.fetch("/healthz") == (503, "draining: the daemon is stopping\n")
    assert busy_wire.status()["health"] == "draining"


def test_clients_can_neither_forge_nor_flood_the_log(watched, connect):
    for _ in range(30):
        wire = connect(watched.local, greet=False)
        wire.send({"op": "hello", "version": 1, "x\ngpuchunkd: forged\x1b": 1})
        wire.assert_expelled("malformed")
    assert watched.log().count("x?gpuchunkd: forged?") == 10
    assert watched.samples()['gpuchunk_refusals_total{code="malformed"}'] == 30


@pytest.mark.parametrize(("offset", "start"), [(0, "<3>cannot"), (1, "gpuchunkd: cannot")])
def test_the_journal_gets_priorities(tmp_path, offset, start):
    with (tmp_path / "log").open("w") as log:
        status = os.fstat(log.fileno())
        env = {**os.environ, "JOURNAL_STREAM": f"{status.st_dev}:{status.st_ino + offset}"}
        command = ["gpuchunkd", "--key-file", tmp_path / "absent"]
        subprocess.run(command, stderr=log, env=env, check=False)
    assert (tmp_path / "log").read_text().startswith(start)
