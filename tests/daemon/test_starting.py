"""Flags and listening sockets."""

import os
import subprocess

import pytest

from support.daemon import PATIENCE_SECONDS


@pytest.fixture
def launch(tmp_path):
    """Runs a daemon that should exit by itself. Its default socket would be in `tmp_path`."""
    env = {**os.environ, "XDG_RUNTIME_DIR": str(tmp_path)}
    options = {"capture_output": True, "text": True, "timeout": PATIENCE_SECONDS, "env": env}
    return lambda *flags: subprocess.run(["gpuchunkd", *flags], input="", **options)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--colour", "unknown option '--colour'"),
        ("-xy", "unknown option '-x'"),
        ("--use-all-gpus=yes", "--use-all-gpus takes no value"),
        ("extra", "unexpected argument 'extra'"),
        ("--threads", "--threads needs a value"),
        ("--threads 0", "threads must be"),
        ("--threads two", "'two'"),
        ("--max-jobs -18446744073709551615", "max-jobs must be"),
        ("--user-memory lots", "user-memory must be a size"),
        ("--drain-timeout soon", "drain-timeout must be a time"),
        ("--devices first", "'first'"),
        ("--ipc-group no-such-group", "'no-such-group'"),
        ("--listen nowhere", "unix:PATH"),
        ("--listen unix:" + "x" * 200, "1 to 107 bytes"),
        ("--listen tcp:127.0.0.1:0", "--allow-plain-tcp"),
        ("--listen unix:x " * 17, "at most 16"),
        ("--private 3 --listen unix:x", "cannot also listen"),
        ("--private 1", "not a socket"),
    ],
)
def test_wrong_flags(launch, line, words):
    outcome = launch(*line.split())
    assert (outcome.returncode, outcome.stdout) == (2, "")
    assert words in outcome.stderr


@pytest.mark.parametrize(("flag", "words"), [("--help", "--listen"), ("--version", "gpuchunkd ")])
def test_help_and_version(launch, flag, words):
    outcome = launch(flag)
    assert (outcome.returncode, outcome.stderr) == (0, "")
    assert words in outcome.stdout


def test_tcp_is_off_unless_asked_for(start_daemon):
    def has_tcp_socket(daemon):
        tables = "".join(path.read_text() for path in daemon.proc.glob("net/tcp*"))
        sockets = {f"socket:[{line.split()[9]}]" for line in tables.splitlines()}
        return any(os.readlink(link) in sockets for link in (daemon.proc / "fd").iterdir())

    assert has_tcp_socket(start_daemon())
    assert not has_tcp_socket(start_daemon("--allow-plain-tcp", tcp=False))


def test_the_default_socket_comes_and_goes(connect, tmp_path_factory):
    runtime = tmp_path_factory.mktemp("run")
    path = runtime / "gpuchunk/gpuchunk.sock"
    env = {**os.environ, "XDG_RUNTIME_DIR": str(runtime)}
    with subprocess.Popen(["gpuchunkd"], env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any(f"listening on unix:{path}" in line for line in process.stderr)
            connect(f"unix:{path}").assert_served()
        finally:
            process.terminate()
        process.communicate()
    assert process.returncode == 0
    assert not path.exists()


def test_a_live_address_is_not_stolen(launch, connect, address):
    outcome = launch("--listen", address, "--allow-plain-tcp")
    assert outcome.returncode == 1
    assert "in use" in outcome.stderr
    connect(address).assert_served()


def test_a_stale_socket_is_replaced(start_daemon, connect):
    dead = start_daemon()
    dead.kill()
    assert (dead.folder / "socket").exists()
    connect(start_daemon(local=dead.local).local).assert_served()


def test_a_file_in_the_way_is_left_alone(launch, tmp_path):
    path = tmp_path / "s"
    path.write_text("precious")
    assert launch("--listen", f"unix:{path}").returncode == 1
    assert path.read_text() == "precious"
