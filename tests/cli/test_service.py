"""Keys, time-outs, `status`, and daemons that are absent, closed or busy."""

import csv
import signal
import socket
import subprocess

import msgpack
import numpy as np
import pytest

from support.wire import PREFIX, frame

CONNECTING = [
    "window -",
    "xet -",
    "devices",
    "status",
    "plan window --size 4K",
    "bench --size 4K --duration 0",
]


def test_a_new_key_opens_each_command(gpuchunk, start_daemon, tmp_path, key_file):
    key = tmp_path / "key"
    assert gpuchunk.run("keygen", key) == ("", "")
    assert key.stat().st_mode & 0o777 == 0o600
    secret = key.read_bytes()
    assert "exists" in gpuchunk.refusal("keygen", key)
    assert key.read_bytes() == secret

    connect = ["--connect", start_daemon("--key-file", str(key)).tcp]
    for line in CONNECTING:
        assert gpuchunk.run(*line.split(), *connect, "--key-file", key, data=b"1\n")[0]
        refusal = gpuchunk.refusal(*line.split(), *connect, "--key-file", key_file)
        assert "key" in refusal
        assert "group" not in refusal


@pytest.mark.parametrize("line", [*CONNECTING, "plan graph --vertices 1 --edge-count 1"])
def test_a_silent_daemon(gpuchunk, stack, line):
    listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    address = f"tcp:127.0.0.1:{listener.getsockname()[1]}"
    refusal = gpuchunk.refusal(*line.split(), "--connect", address, "--timeout", "100ms")
    assert "silent for 100 ms" in refusal


def test_status(gpuchunk, start_daemon):
    address = start_daemon().local
    connect = ["--connect", address]
    gpuchunk.run("xet", *connect, "-", data=bytes(1000))
    expected = {"address": address, "health": "ok", "jobs_done": 1, "input_bytes": 1000}
    assert expected.items() <= gpuchunk.json("status", *connect).items()
    [row] = csv.DictReader(gpuchunk.run("status", *connect, "--format", "csv")[0].splitlines())
    assert {name: row[name] for name in expected} == {k: str(v) for k, v in expected.items()}
    table = dict(line.split(None, 1) for line in gpuchunk.run("status", *connect)[0].splitlines())
    assert (table["health"], table["jobs_failed"]) == ("ok", "0")


@pytest.mark.parametrize(("health", "status"), [("degraded", 0), ("draining", 1), ("stuck", 1)])
def test_status_follows_health(gpuchunk, stack, health, status):
    listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    address = f"tcp:127.0.0.1:{listener.getsockname()[1]}"
    process = stack.enter_context(gpuchunk.start("status", "--connect", address))
    peer = stack.enter_context(listener.accept()[0])

    def receive():
        size, _ = PREFIX.unpack(peer.recv(PREFIX.size, socket.MSG_WAITALL))
        return msgpack.unpackb(peer.recv(size, socket.MSG_WAITALL))

    assert receive()["op"] == "hello"
    peer.sendall(frame({"op": "hello", "version": 1, "max_frame": 1 << 20}))
    request = {"id": receive()["id"]}
    report = {"op": "report", "release": "0", "health": health, "reason": "a reason"}
    counts = "uptime_ms connections jobs_active jobs_done jobs_failed input_bytes"
    report |= dict.fromkeys(counts.split(), 0)
    peer.sendall(frame(report | request) + frame({"op": "done"} | request))
    out, err = process.communicate(timeout=60)
    assert process.returncode == status, err
    assert health.encode() in out
    assert b"a reason" in out


def unshared(*words):
    """Runs what follows it in namespaces of its own."""
    wrapper = ["unshare", "--user", *words]
    if subprocess.run([*wrapper, "true"], capture_output=True, check=False).returncode != 0:
        pytest.skip("there are no user namespaces")
    return wrapper


@pytest.fixture
def defaults(gpuchunk, tmp_path_factory):
    """Options under which the default sockets are the test's own, and not the host's."""
    folder = tmp_path_factory.mktemp("run")
    (folder / "gpuchunk").mkdir()
    hide = 'mount -t tmpfs none /run && exec "$@"'
    return {
        "wrapper": unshared("--map-root-user", "--mount", "sh", "-c", hide, "sh"),
        "env": {**gpuchunk.env, "GPUCHUNK_ADDRESS": "", "XDG_RUNTIME_DIR": str(folder)},
    }


def test_jobs_get_a_private_daemon_and_status_does_not(gpuchunk, defaults):
    assert gpuchunk.ends("--max", 2, "-", data=b"1\n2\n3\n", **defaults) == [2, 3]
    assert "no daemon is running" in gpuchunk.refusal("status", **defaults)


def test_status_finds_the_default_socket(gpuchunk, start_daemon, defaults):
    address = f"unix:{defaults['env']['XDG_RUNTIME_DIR']}/gpuchunk/gpuchunk.sock"
    start_daemon(local=address)
    assert gpuchunk.json("status", **defaults)["address"] == address


@pytest.mark.parametrize("command", ["status", "devices"])
def test_a_closed_socket_names_the_group(gpuchunk, start_daemon, command):
    daemon = start_daemon()
    (daemon.folder / "socket").chmod(0)
    refusal = gpuchunk.refusal(command, "--connect", daemon.local, wrapper=unshared())
    assert "group gpuchunk" in refusal


def test_a_busy_daemon_gets_files_one_at_a_time(gpuchunk, start_daemon, tmp_path):
    random = np.random.default_rng(1)
    for number, size in enumerate([3 << 20, 2 << 20, 100, 2 << 20, 300 << 10, 2 << 20]):
        (tmp_path / str(number)).write_bytes(random.bytes(size))
    daemon = start_daemon("--user-jobs", "1")
    options = ["fastcdc", "--format", "csv", tmp_path]
    assert gpuchunk.run(*options, "--connect", daemon.tcp) == gpuchunk.run(*options)


def test_a_daemon_that_stays_busy_does_not_end_the_run(gpuchunk, start_daemon, stack, tmp_path):
    daemon = start_daemon("--user-jobs", "1")
    connect = ["--connect", daemon.tcp]
    hog = stack.enter_context(gpuchunk.start("window", "--max", 1, *connect, "-", bufsize=0))
    hog.stdin.write(b"1\n" * 100)
    assert hog.stdout.read(1)
    for name in "ab":
        (tmp_path / name).write_bytes(bytes(16 << 20))
    # It is also how long the daemon may be silent, so it must outlast a stall of the host.
    refusal = gpuchunk.refusal("xet", *connect, "--timeout", "5s", tmp_path)
    assert [line.split(": ")[1][-1] for line in refusal.splitlines()] == ["a", "b"]
    hog.send_signal(signal.SIGINT)
