"""Socket activation, readiness and the watchdog."""

import os
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.daemon import PATIENCE_SECONDS, wait_until
from support.wire import dial


@pytest.fixture
def folder(stack):
    return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gpuchunk-")))


@pytest.fixture
def activate(stack):
    def start(*addresses):
        listen = [f"--listen={address}" for address in addresses]
        command = ["systemd-socket-activate", *listen, "gpuchunkd", "--devices", "none"]
        process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        stack.callback(process.kill)
        for _ in addresses:
            assert process.stderr.readline().startswith("Listening on")
        return process

    return start


def test_the_first_client_starts_the_daemon_and_the_socket_outlives_it(activate, connect, folder):
    process = activate(folder / "first", folder / "second")
    connect(f"unix:{folder}/second").assert_served()
    connect(f"unix:{folder}/first").assert_served()
    process.terminate()
    assert process.wait(PATIENCE_SECONDS) == 0, process.stderr.read()
    assert (folder / "first").is_socket()


def test_a_tcp_socket_from_systemd_must_be_allowed(activate):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = activate(f"127.0.0.1:{port}")
    dial(f"tcp:127.0.0.1:{port}").close()
    assert process.wait(PATIENCE_SECONDS) == 2
    assert f"tcp:127.0.0.1:{port} would serve anyone" in process.stderr.read()


def test_systemd_hears_of_readiness_health_and_stopping(start_daemon, stack, folder):
    manager = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    manager.bind(f"{folder}/notify")
    manager.settimeout(PATIENCE_SECONDS)
    env = {**os.environ, "NOTIFY_SOCKET": f"{folder}/notify", "WATCHDOG_USEC": "400000"}
    daemon = start_daemon("--drain-timeout", "5m", env=env)
    assert [manager.recv(99) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
    daemon.process.terminate()
    wait_until(lambda: manager.recv(99) == b"STOPPING=1")
    assert manager.recv(99) == b"EXTEND_TIMEOUT_USEC=310000000"
    assert daemon.wait() == 0
