"""Connecting, threads, signals and forks."""

import gc
import multiprocessing
import os
import pickle
import signal
import socket
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

import gpuchunk
from support.daemon import wait_until
from support.oracle import series, window_ends

SAMPLES = series(100_000)
ENDS = window_ends(SAMPLES)
BYTES = bytes(80 << 20)


def private_daemons():
    return [child for child in psutil.Process().children() if "--private" in child.cmdline()]


@contextmanager
def stopped(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: psutil.Process(daemon.process.pid).status() == psutil.STATUS_STOPPED)
    try:
        yield
    finally:
        daemon.process.send_signal(signal.SIGCONT)


@contextmanager
def interrupted():
    """Python's own thread sends the signal, which it can only if the call has released the GIL."""
    timer = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):  # noqa: PT012
        timer.start()
        yield
    timer.join()
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("no_daemon")
def test_a_private_daemon_lasts_as_long_as_its_client():
    with gpuchunk.Client() as client:
        chunks = client.window(SAMPLES)
        assert len(private_daemons()) == 1
    assert private_daemons() == []
    assert chunks.ends.tolist() == ENDS
    with pytest.raises(ValueError, match="closed"):
        client.window(SAMPLES)


@pytest.mark.usefixtures("no_daemon")
def test_a_failed_call_does_not_keep_the_daemon():
    gc.collect()
    with gpuchunk.Client() as client, suppress(gpuchunk.NoMemoryError):
        client.buffer(1 << 58)
    assert private_daemons() == []


def test_status_and_devices(start_daemon):
    client = gpuchunk.Client(start_daemon("--threads", "3").local)
    client.window(SAMPLES)
    status = client.status()
    assert (status.release, status.health) == (gpuchunk.__version__, "ok")
    assert (status.connections, status.jobs_done, status.input_bytes) == (1, 1, SAMPLES.nbytes)
    assert [one.threads for one in client.devices() if one.device == "cpu"] == [3]


def test_keys(start_daemon, key_file, tmp_path):
    address = start_daemon("--key-file", key_file).tcp
    client = gpuchunk.Client(address, key_file=key_file)
    assert pickle.loads(pickle.dumps(client)).window(SAMPLES).ends.tolist() == ENDS
    (tmp_path / "wrong").write_text("5a" * 32)
    with pytest.raises(gpuchunk.DeniedError):
        gpuchunk.Client(address, key_file=tmp_path / "wrong")


def test_a_silent_daemon_times_out(start_daemon):
    daemon = start_daemon()
    client = gpuchunk.Client(daemon.local, timeout=1, retries=0)
    with stopped(daemon), pytest.raises(gpuchunk.TimedOutError) as caught:
        client.window(SAMPLES)
    assert caught.value.retryable


def test_a_client_and_its_buffers_outlive_a_restart(start_daemon):
    daemon = start_daemon()
    client = gpuchunk.Client(daemon.local)
    shared = client.buffer(len(SAMPLES), "f4")
    shared[:] = SAMPLES
    daemon.kill()
    start_daemon(local=daemon.local)
    assert client.window(shared).ends.tolist() == client.window(SAMPLES).ends.tolist() == ENDS


def test_threads_share_a_client(client):
    def check(seed):
        x = series(40_000 + 5000 * seed, seed)
        expected = window_ends(x)
        return all(client.window(x).ends.tolist() == expected for _ in range(20))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(check, range(16)))


def test_closing_lets_another_threads_call_finish(start_daemon, transports):
    daemon = start_daemon()
    client = gpuchunk.Client(daemon.local)
    with ThreadPoolExecutor() as pool, stopped(daemon):
        call = pool.submit(client.window, SAMPLES)
        wait_until(lambda: transports)
        client.close()
    assert call.result().ends.tolist() == ENDS


@pytest.mark.parametrize(
    "call",
    [
        lambda client: client.window(SAMPLES[:100]),
        lambda client: client.xet(BYTES),
        lambda client: client.stream("xet").write(BYTES),
        lambda client: client.buffer(10),
        lambda client: client.status(),
    ],
    ids=["waiting", "sending", "streaming", "attaching", "asking"],
)
def test_ctrl_c(start_daemon, call):
    daemon = start_daemon()
    client = gpuchunk.Client(daemon.local)
    with stopped(daemon), interrupted():
        call(client)
    assert client.window(SAMPLES).ends.tolist() == ENDS
    wait_until(lambda: client.status().jobs_active == 0)


def test_ctrl_c_while_connecting():
    with socket.create_server(("127.0.0.1", 0)) as mute, interrupted():
        gpuchunk.Client(f"tcp:127.0.0.1:{mute.getsockname()[1]}", retries=0)


@pytest.mark.parametrize("kind", ["private", "shared"])
def test_fork(request, shared_daemon, kind):
    if kind == "private":
        request.getfixturevalue("no_daemon")
    client = gpuchunk.Client(shared_daemon.local if kind == "shared" else None)
    held = {"buffer": client.buffer(len(SAMPLES), "f4"), "stream": client.stream("xet")}
    held["buffer"][:] = SAMPLES
    held["stream"].write(b"before")

    def child():
        assert client.window(held["buffer"]).ends.tolist() == ENDS
        with pytest.raises(RuntimeError, match="parent process"):
            held["stream"].write(b"child")
        address = held["buffer"].ctypes.data
        held.clear()
        assert f"{address:x}-" not in Path("/proc/self/maps").read_text()
        client.close()

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode == 0
    assert client.window(held["buffer"]).ends.tolist() == ENDS
    assert held["stream"].finish().file_hash == client.xet(b"before").file_hash


def test_calls_leak_nothing(client, tmp_path):
    (tmp_path / "file").write_bytes(bytes(100_000))

    def work():
        for _ in range(200):
            client.window(SAMPLES[:100], stats=True)
            client.xet(tmp_path / "file").hex_digests()
            client.batch("budget", [[1], [-1]], budget=1, active=np.ones(2, bool))
            client.buffer(10)
        gc.collect()
        sys._clear_type_cache()  # it keeps the names that NumPy looks up
        return tracemalloc.get_traced_memory()[0], psutil.Process().num_fds()

    tracemalloc.start()
    (memory, descriptors), (later_memory, later_descriptors) = work(), work()
    tracemalloc.stop()
    assert later_descriptors <= descriptors
    assert later_memory - memory < 200 * 32
