"""Signals, draining, and the private daemon's end."""

import signal
import socket
import subprocess
from contextlib import closing

import pytest

from support.daemon import PATIENCE_SECONDS
from support.loads import start_endless, start_torrent
from support.oracle import series, window_ends
from support.wire import Wire, dial


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_draining_finishes_old_jobs_and_refuses_new(start_daemon, connect, transport, number):
    daemon = start_daemon("--drain-timeout", "10m")
    address = getattr(daemon, transport)
    wire, idle = connect(address), connect(address)
    samples = series(400_000)
    job = wire.start(samples[:1000], more=True)
    wire.sync()
    daemon.process.send_signal(number)
    daemon.wait_for_log("draining")

    with pytest.raises((ConnectionRefusedError, FileNotFoundError)):
        dial(address)
    idle.read_until(lambda: idle.is_closed)
    idle.close()
    wire.run(bytes(8)).assert_failed("draining")
    wire.write(job, samples[1000:])
    assert wire.finish(job).ends() == window_ends(samples)
    wire.close()
    assert daemon.wait() == 0


@pytest.mark.parametrize(("timeout", "signals"), [("50ms", 1), ("10m", 2)])
def test_the_timeout_or_a_second_signal_fails_the_rest(
    start_daemon, connect, memfd, timeout, signals
):
    daemon = start_daemon("--drain-timeout", timeout)
    wire = connect(daemon.tcp)
    jobs = [wire.start(more=True), start_endless(wire)]
    start_torrent(connect(daemon.local), memfd)
    for _ in range(signals):
        daemon.process.terminate()
        daemon.wait_for_log("draining")
    for job in jobs:
        wire.finish(job).assert_failed("draining")
    assert daemon.wait() == 0


@pytest.mark.parametrize("is_busy", [False, True])
def test_a_private_daemon_ends_with_its_socket(is_busy):
    ours, theirs = socket.socketpair()
    command = ["gpuchunkd", "--private", str(theirs.fileno())]
    with subprocess.Popen(command, pass_fds=[theirs.fileno()], stderr=subprocess.PIPE) as process:
        theirs.close()
        with closing(Wire(ours)) as wire:
            wire.assert_served()
            if is_busy:
                start_endless(wire)
        assert process.communicate(timeout=PATIENCE_SECONDS)[1] == b""
        assert process.returncode == 0
