"""A client that goes away at any point leaves nothing behind."""

import socket
import subprocess

import pytest

from support.daemon import wait_until
from support.loads import TIE_KEYS, TIES, start_endless, start_torrent
from support.oracle import noise
from support.wire import WINDOW, frame, table

MAX_JOBS = 8
MEMORY = 16 << 20


def has_whole_quota(wire):
    """A batch's table takes 16 bytes an item. So these jobs need all of both quotas."""
    jobs = [wire.start(more=True) for _ in range(MAX_JOBS - 1)]
    jobs.append(wire.start(bytes(MEMORY // 2), items=MEMORY // 16, more=True, cuts="count"))
    for job in jobs:
        wire.cancel(job)
    return {wire.finish(job).done["error"] for job in jobs} == {"cancelled"}


@pytest.fixture
def strict_daemon(start_daemon, connect):
    """It must end the test with the descriptors, mappings and quotas that it began with."""
    flags = ["--max-jobs", str(MAX_JOBS), "--user-memory", str(MEMORY), "--devices", "none"]
    daemon = start_daemon(*flags)
    bystanders = [connect(daemon.local), connect(daemon.tcp)]
    descriptors = daemon.descriptor_count()
    yield daemon
    wait_until(lambda: (daemon.descriptor_count(), daemon.region_count()) == (descriptors, 0))
    for wire in bystanders:
        wire.assert_served()
        wait_until(lambda wire=wire: has_whole_quota(wire))


def test_gone_after_every_byte(strict_daemon, connect, transport):
    run = {"op": "run", **WINDOW}
    conversation = (
        frame({"op": "hello", "version": 1})
        + frame({**run, "id": 1, "more": True, "deadline_ms": 10**6}, noise(4))
        + frame({**run, "id": 2, "items": 2}, table(8, 8) + bytes(16))
        + frame({"op": "devices", "id": 3})
        + frame({"op": "write", "id": 1}, noise(4))
    )
    for length in range(len(conversation) + 1):
        wire = connect(getattr(strict_daemon, transport), greet=False)
        wire.send_bytes(conversation[:length])
        wire.close()


def test_gone_with_descriptors_on_the_way(strict_daemon, connect, memfd):
    shared = memfd(TIES)
    for _ in range(30):
        wire = connect(strict_daemon.local)
        wire.request("attach", memory="shared", size=TIES.nbytes, file=shared)
        wire.start(file=shared, size=TIES.nbytes, **TIE_KEYS)
        wire.send_bytes(frame({"op": "run", "id": 9, "fds": 1})[:12], [shared.fileno()])
        wire.close()


def test_killed_with_jobs_running_and_replies_unread(strict_daemon, connect, memfd):
    wire = connect(strict_daemon.local)
    start_endless(wire)
    start_torrent(wire, memfd)
    wire.read_some()
    with subprocess.Popen(["sleep", "600"], stdin=wire.socket) as holder:
        wire.close()
        holder.kill()


def test_closing_the_sending_half_cancels(strict_daemon, connect, transport):
    wire = connect(getattr(strict_daemon, transport))
    start_endless(wire)
    wire.socket.shutdown(socket.SHUT_WR)
    wire.read_until(lambda: wire.is_closed)
