"""TLS under a shared key, with OpenSSL's own client as the other side."""

import secrets
import subprocess
from pathlib import Path

import pytest

from support.daemon import PATIENCE_SECONDS, wait_until
from support.oracle import series, window_ends
from support.tls import s_client, tunnel
from support.wire import Wire, frame

HELLO = frame({"op": "hello", "version": 1})


@pytest.fixture
def keyed(start_daemon, key_file):
    return lambda *flags: start_daemon("--key-file", key_file, *flags)


@pytest.fixture
def connect_securely(stack, key_file):
    return lambda address: Wire(stack.enter_context(tunnel(address, key_file)))


def test_jobs_of_every_size_come_out_right(keyed, connect_securely, connect):
    daemon = keyed()
    wire = connect_securely(daemon.tcp)
    inputs = [series(length) for length in (0, 100, 4096, 16_380, 131_072, 1_500_000)]
    jobs = [wire.start(samples, params={"window": 4}) for samples in inputs]
    for job, samples in zip(jobs, inputs, strict=True):
        assert wire.finish(job).ends() == window_ends(samples, 4)
    connect(daemon.local).assert_served()


@pytest.mark.parametrize("host", ["localhost", "[::1]"])
def test_names_and_ipv6(keyed, connect_securely, host):
    if host == "[::1]" and not Path("/proc/net/if_inet6").exists():
        pytest.skip("there is no IPv6")
    daemon = keyed("--listen", f"tcp:{host}:0")
    address = daemon.wait_for_log(r"listening on (tcp:(localhost|\[::1\]):.*)\n")[1]
    connect_securely(address).assert_served()


@pytest.mark.parametrize("case", ["wrong key", "no key", "old version"])
def test_a_client_that_proves_no_key_gets_nothing(keyed, connect_securely, key_file, case):
    daemon = keyed()
    arguments = {
        "wrong key": [secrets.token_hex(32)],
        "no key": [None],
        "old version": [Path(key_file).read_text().strip(), "-tls1_2"],
    }
    command = s_client(daemon.tcp, *arguments[case])
    result = subprocess.run(
        command, input=HELLO, capture_output=True, timeout=PATIENCE_SECONDS, check=False
    )
    assert result.returncode != 0
    assert result.stdout == b""
    daemon.wait_for_log("expelled 127.0.0.1: .*key")
    connect_securely(daemon.tcp).assert_served()


def test_a_plain_client_is_told_why_and_is_not_served(keyed, connect):
    wire = connect(keyed().tcp, greet=False)
    wire.send_bytes(HELLO + frame({"op": "devices", "id": 1}))
    wire.assert_expelled("denied", "key")
    assert not any(reply.frames for reply in wire.replies.values())


def test_a_handshake_that_stops_halfway_is_cut_off(keyed, connect):
    daemon = keyed("--handshake-timeout", "200ms")
    wire = connect(daemon.tcp, greet=False)
    wire.send_bytes(b"\x16\x03\x01\x01\x00\x01")
    wire.read_until(lambda: wire.is_closed)
    assert not wire.replies


def test_clients_without_the_key_cannot_crowd_out_those_with_it(keyed, connect, connect_securely):
    daemon = keyed("--user-connections", "8", "--threads", "2", "--handshake-timeout", "1h")
    early = connect_securely(daemon.tcp)
    for _ in range(20):
        connect(daemon.tcp, greet=False)
    connect_securely(daemon.tcp).assert_served()
    early.assert_served()
    wait_until(lambda: early.status()["connections"] <= 8)


def test_one_too_many_displaces_no_client_with_the_key(keyed, connect, connect_securely):
    daemon = keyed("--user-connections", "2", "--handshake-timeout", "1h")
    wires = [connect_securely(daemon.tcp) for _ in range(2)]
    surplus = connect(daemon.tcp, greet=False)
    surplus.read_until(lambda: surplus.is_closed)
    daemon.wait_for_log("expelled 127.0.0.1: .*user-connections")
    for wire in wires:
        wire.assert_served()


def test_a_check_that_the_port_is_open_is_not_logged(keyed, connect):
    daemon = keyed()
    connect(daemon.tcp, greet=False).close()
    observer = connect(daemon.local)
    wait_until(lambda: observer.status()["connections"] == 1)
    assert "expelled" not in daemon.log()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (None, "No such file"),
        ("", "64 hex digits"),
        ("ab" * 31, "64 hex digits"),
        ("ab" * 33, "64 hex digits"),
        ("xy" * 32, "64 hex digits"),
        ("Ab" * 32 + "\r\n\r\n", ""),
    ],
)
def test_the_key_file_is_checked(tmp_path, text, words):
    if text is not None:
        (tmp_path / "key").write_text(text)
    command = ["gpuchunkd", "--check-config", "--key-file", tmp_path / "key"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == (2 if words else 0)
    assert words in result.stderr


@pytest.mark.parametrize(("mode", "warns"), [(0o640, False), (0o644, True)])
def test_a_key_that_anyone_can_read_gets_a_warning(tmp_path, mode, warns):
    (tmp_path / "key").write_text("ab" * 32)
    (tmp_path / "key").chmod(mode)
    command = ["gpuchunkd", "--check-config", "--key-file", tmp_path / "key"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert ("any user can read" in result.stderr) == warns
