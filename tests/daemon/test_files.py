"""Descriptors that are no good as files."""

import os
import socket

import pytest

from support.oracle import noise


@pytest.mark.parametrize(
    ("name", "words"), [("fifo", "a FIFO"), ("/dev/zero", "a device"), (".", "a directory")]
)
def test_only_regular_files_are_read(wire, stack, tmp_path, name, words):
    os.mkfifo(tmp_path / "fifo")
    descriptor = os.open(tmp_path / name, os.O_RDONLY | os.O_NONBLOCK)
    stack.callback(os.close, descriptor)
    wire.run(file=descriptor, size=8).assert_failed("bad_input", words)


def test_a_socket_is_no_file(wire):
    with socket.socket(socket.AF_UNIX) as unconnected:
        wire.run(file=unconnected, size=8).assert_failed("bad_input", "a socket")


def test_a_file_that_is_open_only_for_writing(wire, tmp_path):
    with (tmp_path / "file").open("wb", 0) as file:
        file.write(bytes(8))
        wire.run(file=file, size=8).assert_failed("io", "cannot read")


@pytest.mark.parametrize(
    ("offset", "size", "code", "words"),
    [
        (0, 68, "io", "too short"),
        (64, 4, "io", "too short"),
        (0, 6, "bad_input", "multiple"),
        (2**64 - 4, 8, "too_large", "overflows"),
        (8, 2**64 - 4, "too_large", "overflows"),
    ],
)
def test_a_wrong_range(wire, disk_file, offset, size, code, words):
    wire.run(file=disk_file(bytes(64)), offset=offset, size=size).assert_failed(code, words)


def test_a_file_that_shrinks_during_the_job(wire, disk_file, device):
    file = disk_file(noise(1000))
    file.truncate(1 << 40)
    job = wire.start(file=file, size=1 << 40, device=device)
    wire.read_until(lambda: wire.replies[job].frames)
    file.truncate(0)
    wire.finish(job).assert_failed("io", "shrank")
