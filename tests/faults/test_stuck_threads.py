"""Threads that hang in a call until the test lets them go on."""

import signal
import socket
import time
from contextlib import closing, suppress

import pytest
from injection import Fault

from support.daemon import PATIENCE_SECONDS, wait_until
from support.oracle import series, window_ends
from support.wire import Wire, dial

SAMPLES = series(200_000)  # too many for a loop to chunk by itself


@pytest.fixture
def manager(stack):
    """Stands in for systemd."""
    manager = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    manager.bind("")
    return manager


@pytest.fixture
def start(stack, scripted, manager):
    def start(*flags, **env):
        env = {"NOTIFY_SOCKET": "@" + manager.getsockname()[1:].decode(), **env} if env else {}
        daemon = stack.enter_context(scripted.start(*flags, env=env))
        return daemon, stack.enter_context(closing(Wire(dial(daemon.local))))

    return start


def is_fed_within(manager, seconds):
    """Counts only what comes from now on."""
    manager.setblocking(False)
    with suppress(BlockingIOError):
        while manager.recv(99):
            pass
    manager.settimeout(seconds)
    with suppress(TimeoutError):
        return manager.recv(99) == b"WATCHDOG=1"
    return False


@pytest.mark.parametrize(("thread", "caller"), [("worker", "piece_new"), ("loop", "outbox_add")])
def test_the_watchdog_goes_unfed_while_a_thread_is_stuck(start, manager, thread, caller):
    daemon, wire = start("--hang-timeout", "200ms", WATCHDOG_USEC="400000")

    def is_reported(status, word):
        is_fed_within(manager, 0.001)  # a full queue would block the daemon
        found, text = daemon.fetch("/healthz")
        return found == status and text.startswith(word)

    wire.run(SAMPLES, device="cpu").succeeded()
    with daemon.failing(Fault.HANG, daemon.site(caller, "malloc")):
        job = wire.start(SAMPLES, device="cpu")
        wait_until(lambda: daemon.page.strikes)
        time.sleep(0.3)
        wait_until(lambda: is_reported(503, "stuck") and not is_fed_within(manager, 0.4))
        daemon.wait_for_log(f"a {thread} is stuck")
    assert wire.finish(job).ends() == window_ends(SAMPLES)
    assert is_fed_within(manager, PATIENCE_SECONDS)
    wait_until(lambda: is_reported(200, "ok"))
    manager.close()


def test_only_a_client_that_waits_for_a_stuck_worker_gets_no_heartbeats(start, stack):
    daemon, wire = start("--hang-timeout", "200ms")
    wire.run(SAMPLES, device="cpu").succeeded()
    held, idle = (stack.enter_context(closing(Wire(dial(daemon.local), greet=False))) for _ in "ab")
    for each in held, idle:
        each.send({"op": "hello", "version": 1, "heartbeat_ms": 10})
    idle.start(more=True)

    def count_beats(client):
        client.sync()
        return len(client.replies[None].of_op("alive"))

    with daemon.failing(Fault.HANG, daemon.site("piece_new", "malloc")):
        job = held.start(SAMPLES, device="cpu")
        wait_until(lambda: daemon.page.strikes)
        daemon.wait_for_log("a worker is stuck")
        before = count_beats(held)
        goal = count_beats(idle) + 10
        idle.read_until(lambda: len(idle.replies[None].of_op("alive")) >= goal)
        assert count_beats(held) == before
    assert held.finish(job).ends() == window_ends(SAMPLES)


@pytest.mark.parametrize("callee", ["driver.free_memory", "driver.equip"])
def test_a_gpu_that_hangs_outside_a_tile_is_noticed(start, callee):
    model, wire = start()
    before = model.calls()
    wire.run(SAMPLES, device="gpu").succeeded()
    (site,) = (each for each in model.calls() - before if each.callee == callee)

    daemon, wire = start("--hang-timeout", "200ms", "--drain-timeout", "100ms")
    daemon.expected_status = 1
    with daemon.failing(Fault.HANG, site):
        assert wire.run(SAMPLES, device="gpu").done["retryable"]
        daemon.wait_for_log("gpu:0 is dropped: the device has hung")
    assert daemon.wait() == 1


def test_time_that_the_daemon_spends_suspended_is_no_hang(start):
    daemon, wire = start("--hang-timeout", "2s")
    wire.run(SAMPLES, device="gpu").succeeded()
    with daemon.failing(Fault.HANG, daemon.site("piece_new", "malloc")):
        job = wire.start(SAMPLES, device="gpu")
        wait_until(lambda: daemon.page.strikes)
        daemon.process.send_signal(signal.SIGSTOP)
        time.sleep(2.1)
        daemon.process.send_signal(signal.SIGCONT)
        daemon.fetch("/healthz")
        daemon.fetch("/healthz")  # by now the daemon has looked at its workers
    assert wire.finish(job).ends() == window_ends(SAMPLES)
