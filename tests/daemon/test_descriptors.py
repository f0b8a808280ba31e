"""Descriptors that do not match their frames, and where none may travel."""

import resource

import pytest

from support.daemon import wait_until


@pytest.mark.parametrize("count", [1, 3, 200])
def test_stray_descriptors_are_closed(start_daemon, connect, memfd, count):
    daemon = start_daemon()
    bystander = connect(daemon.local)
    before = daemon.descriptor_count()
    wire = connect(daemon.local)
    wire.send({"op": "cancel", "id": 1}, fds=[memfd().fileno()] * count)
    wire.assert_expelled("malformed", "no frame's 'fds' announced")
    wait_until(lambda: daemon.descriptor_count() == before)
    bystander.assert_served()


def test_a_descriptor_that_was_announced_and_not_sent(wire):
    wire.run(fds=1, size=8).assert_failed("malformed", "'fds'")
    wire.ask("attach", memory="shared", size=8).assert_failed("malformed", "descriptor")


def test_pipelined_descriptors_stay_with_their_frames(wire, memfd):
    jobs = {}
    for length in range(1, 200):
        wire.start(bytes(8))
        wire.start(file=memfd(), method="widow")
        jobs[length] = wire.start(file=memfd(size=4 * length), size=4 * length)
    for length, job in jobs.items():
        assert wire.finish(job).ends() == [length]


def test_nothing_is_shared_over_tcp(daemon, connect):
    wire = connect(daemon.tcp)
    wire.run(fds=1, size=8).assert_failed("denied", "TCP")
    wire.ask("attach", memory="shared", size=8, fds=1).assert_failed("denied", "TCP")
    wire.ask("attach", memory="cuda-ipc", size=8, handle=bytes(64)).assert_failed("denied", "TCP")
    wire.run(region=1, size=8).assert_failed("bad_region")
    wire.assert_served()


def test_running_out_of_descriptors(start_daemon, connect, memfd):
    daemon = start_daemon("--devices", "none")
    wire = connect(daemon.local)
    limits = resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    waiting = connect(daemon.local, greet=False)
    waiting.send({"op": "hello", "version": 1})
    daemon.wait_for_log("must wait")
    wire.run(file=memfd(size=8), size=8).assert_failed("busy", "out of descriptors")
    wire.assert_served()

    resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE, limits)
    waiting.assert_served()
    assert wire.run(file=memfd(size=8), size=8).ends() == [2]
