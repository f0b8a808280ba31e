"""A file whose reads block holds up nothing but its own jobs."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.daemon import wait_until
from support.users import as_stranger

FILESYSTEM = Path(__file__).parents[1] / "support/stuck_filesystem.py"
SIZE = 16 << 20


@pytest.fixture
def server(tmp_path):
    """The file system's process. Closing its standard input lets the reads through."""
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, FILESYSTEM, tmp_path], **pipes) as server:
        if not server.stdout.readline():
            pytest.skip("FUSE cannot be mounted here")
        yield server
        server.terminate()


@pytest.fixture
def stuck_file(server, tmp_path):
    with (tmp_path / "file").open("rb", 0) as file:
        yield file
        server.stdin.close()


@pytest.fixture
def start_stuck(server, stuck_file):
    def start(wire, **keys):
        job = wire.start(file=stuck_file, size=SIZE, **keys)
        assert server.stdout.readline() == b"reading\n"
        return job

    return start


def test_other_jobs_go_on_and_so_does_this_one_later(wire, server, start_stuck, disk_file):
    job = start_stuck(wire)
    assert wire.run(file=disk_file(bytes(SIZE)), size=SIZE).ends() == [SIZE // 4]
    assert not wire.replies[job].done
    server.stdin.close()
    assert wire.finish(job).ends() == [SIZE // 4]


def test_it_can_be_cancelled_and_miss_its_deadline(wire, start_stuck, stuck_file):
    job = start_stuck(wire)
    wire.cancel(job)
    wire.finish(job).assert_failed("cancelled")
    wire.run(file=stuck_file, size=SIZE, deadline_ms=20).assert_failed("deadline")


def test_another_user_is_served_however_many_block(
    start_daemon, connect, server, stuck_file, memfd
):
    daemon = start_daemon("--devices", "none")
    with as_stranger(daemon):
        stranger = connect(daemon.local)
    before = daemon.descriptor_count()
    wire = connect(daemon.local)
    for _ in range(100):
        wire.start(file=stuck_file, size=SIZE)
    wire.assert_served()
    wire.close()
    assert stranger.run(file=memfd(size=SIZE), size=SIZE).ends() == [SIZE // 4]
    assert stranger.run(region=stranger.attach(memfd(size=8), 8), size=8).ends() == [2]
    server.stdin.close()
    wait_until(lambda: daemon.descriptor_count() == before)


def test_the_drain_still_ends(start_daemon, connect, server, start_stuck, monkeypatch):
    # A daemon that gives up joins no threads.
    monkeypatch.setenv("TSAN_OPTIONS", "report_thread_leaks=0", prepend=":")
    daemon = start_daemon("--drain-timeout", "10ms")
    wire = connect(daemon.local)
    job = start_stuck(wire)
    daemon.process.terminate()
    wire.finish(job).assert_failed("draining")
    daemon.may_give_up = True
    daemon.wait_for_log("still blocked")
    # The kernel lets no process end while a FUSE server owes it an answer.
    server.stdin.close()
    assert daemon.wait() == 0
