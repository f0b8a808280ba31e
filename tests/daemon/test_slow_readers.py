"""A client that reads slowly, or never, slows only itself."""

import select
import time

import pytest

from support.daemon import wait_until
from support.loads import start_torrent
from support.oracle import noise
from support.wire import WINDOW, frame

# Far less than the clients here offer, with room for a sanitizer's own use.
MEMORY_BOUND = 256 << 20


def send_until_stalled(daemon, wire, data):
    """Sends `data` over and over, reading nothing. Returns what is left of its last copy."""
    left, sent = b"", 0
    while select.select([], [wire.socket], [], 0.05)[1] or not daemon.is_resting():
        if select.select([], [wire.socket], [], 0)[1]:
            left = left or memoryview(data)
            moved = wire.socket.send(left)
            left, sent = left[moved:], sent + moved
            assert sent < 4 * MEMORY_BOUND, "the daemon never stopped reading"
    return left


@pytest.fixture
def daemon(start_daemon, monkeypatch):
    """A fresh one whose memory can be told, as ASan keeps nothing that it frees."""
    monkeypatch.setenv("ASAN_OPTIONS", "quarantine_size_mb=1", prepend=":")
    return start_daemon("--devices", "none", "--threads", "2")


def test_unread_results_stop_their_job(daemon, connect, wire, memfd):
    before = daemon.resident_bytes()
    slow = connect(daemon.local)
    job = start_torrent(slow, memfd)
    wait_until(daemon.is_resting)
    assert daemon.resident_bytes() - before < MEMORY_BOUND
    wire.assert_served()
    # More than the daemon held, so the job went on.
    slow.read_until(lambda: slow.replies[job].count > 300_000_000)


def test_unread_results_stop_a_streams_input(daemon, connect, address):
    slow, other = connect(address), connect(address)
    job = slow.start(more=True, dtype="i8", params={"window": 2})
    write = frame({"op": "write", "id": job, "more": True}, noise(1 << 18))
    left = send_until_stalled(daemon, slow, write)
    other.assert_served()
    slow.send_bytes(left)
    slow.write(job)
    slow.finish(job).succeeded()


def test_unread_errors_stop_the_requests(daemon, connect, address):
    before = daemon.resident_bytes()
    refused = frame({"op": "run", "id": 1, **WINDOW, "method": "widow"})
    send_until_stalled(daemon, connect(address), refused * 1000)
    assert daemon.resident_bytes() - before < MEMORY_BOUND
    connect(address).assert_served()


def test_a_slow_readers_other_requests_get_their_turn(daemon, connect, memfd):
    slow = connect(daemon.local)
    torrent = start_torrent(slow, memfd)
    wait_until(daemon.is_resting)
    small = slow.start(bytes(8))
    slow.cancel(torrent)
    # 64 MiB is several times what the daemon and the socket hold.
    for _ in range(1024):
        if slow.replies[torrent].done:
            break
        slow.read_some(64 << 10)
        time.sleep(0.002)
    assert slow.replies[torrent].done, "the cancellation waited behind the results"
    slow.finish(torrent).assert_failed("cancelled")
    assert slow.finish(small).ends() == [2]
