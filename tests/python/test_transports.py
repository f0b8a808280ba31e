"""Which way input travels, and how long shared memory lives."""

import gc
import os
import tracemalloc

import numpy as np
import pytest

import gpuchunk
from support.daemon import wait_until
from support.oracle import series, window_ends

SAMPLES = series(400_000)
ENDS = window_ends(SAMPLES)


def test_large_arrays_come_to_take_the_ring(start_daemon, transports):
    daemon = start_daemon()
    client = gpuchunk.Client(daemon.local)
    for calls, regions in [(10, 0), (80, 1)]:
        assert all(client.window(SAMPLES).ends.tolist() == ENDS for _ in range(calls))
        assert daemon.region_count() == regions
    assert set(transports) == {"memory"}


def test_a_long_strided_array_is_never_copied_whole(client, transports):
    x = np.broadcast_to(np.float32(1), 1 << 24)
    tracemalloc.start()
    assert client.window(x).ends.tolist() == [len(x)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 8
    assert transports == ["stream"]


def test_the_daemon_reads_files_itself(client, transports, tmp_path):
    path = tmp_path / "with space.npy"
    np.save(path, SAMPLES)
    mapped = np.load(path, mmap_mode="r")
    client.xet(path)
    assert client.window(path).ends.tolist() == ENDS
    assert client.window(mapped[1001:]).ends.tolist() == window_ends(SAMPLES[1001:])
    assert transports == ["file"] * 3


def test_a_small_file_is_read_here(any_client, transports, tmp_path):
    SAMPLES[:5000].tofile(tmp_path / "x.raw")
    chunks = any_client.window(tmp_path / "x.raw", dtype=SAMPLES.dtype)
    assert chunks.ends.tolist() == window_ends(SAMPLES[:5000])
    assert transports == ["memory"]


def test_a_small_file_that_cannot_be_read_is_an_error(client, monkeypatch):
    """This file opens, but fails every read at its start. It gets an ordinary file's size."""
    ordinary = os.stat(__file__)
    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", lambda *_, **__: ordinary)
        with pytest.raises(OSError, match="Input/output error"):
            client.xet("/proc/self/mem")


def test_a_mapping_that_differs_from_its_file(client, transports, tmp_path):
    np.save(tmp_path / "x.npy", SAMPLES)
    changed, replaced = (np.load(tmp_path / "x.npy", mmap_mode=mode) for mode in "cr")
    changed[:] = 1
    assert len(client.window(changed)) == 1
    np.save(tmp_path / "new.npy", SAMPLES[::-1])
    (tmp_path / "new.npy").rename(tmp_path / "x.npy")
    assert client.window(replaced).ends.tolist() == ENDS
    assert "file" not in transports


def test_slices_of_a_buffer_are_read_in_place(start_daemon):
    """This daemon has no room for input that comes through the socket."""
    client = gpuchunk.Client(start_daemon("--user-memory", "1K").local)
    with pytest.raises(gpuchunk.TooLargeError):
        client.window(SAMPLES[:500])
    grid = client.buffer((3, len(SAMPLES)), "f4")
    assert not grid.any()
    grid[2] = SAMPLES
    assert client.window(grid[2, 77:]).ends.tolist() == window_ends(SAMPLES[77:])
    assert client.window(grid[2, :500]).ends.tolist() == window_ends(SAMPLES[:500])
    unaligned = grid.view("u1").ravel()[1:2001].view("f4")
    unaligned[:] = SAMPLES[:500]
    assert client.window(unaligned).ends.tolist() == window_ends(SAMPLES[:500])


def test_a_buffer_is_plain_memory_to_another_client(client, shared_daemon):
    x = client.buffer(len(SAMPLES), "f4")
    x[:] = SAMPLES
    assert gpuchunk.Client(shared_daemon.local).window(x).ends.tolist() == ENDS


def test_a_buffer_lives_as_long_as_any_view(start_daemon):
    daemon = start_daemon()
    with gpuchunk.Client(daemon.local) as client:
        view = client.buffer(1000, "f8")[500:]
    del client
    gc.collect()
    view[:] = 2
    assert (view.sum(), daemon.region_count()) == (1000, 1)
    del view
    wait_until(lambda: daemon.region_count() == 0)


def test_odd_buffers(client, shared_daemon):
    assert client.buffer((0, 3), "f4").shape == (0, 3)
    with pytest.raises(ValueError, match="negative"):
        client.buffer(-1)
    with pytest.raises(gpuchunk.BadParameterError, match="Python objects"):
        client.buffer(3, object)
    with pytest.raises(gpuchunk.DeniedError, match="Unix socket"):
        gpuchunk.Client(shared_daemon.tcp).buffer(3)
