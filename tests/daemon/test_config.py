"""The configuration file."""

import re
import subprocess
from pathlib import Path

import pytest

SAMPLE = (Path(__file__).parents[2] / "systemd/gpuchunkd.conf").read_text()


@pytest.fixture
def config(tmp_path):
    def write(text):
        path = tmp_path / "gpuchunkd.conf"
        path.write_bytes(text.encode())
        return str(path)

    return write


def check(*flags):
    command = ["gpuchunkd", "--check-config", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def threads_of(wire):
    return wire.ask("devices").of_op("device")[-1]["threads"]


def test_flags_override_the_file(start_daemon, connect, config, tmp_path):
    path = config(f"\ufeff# a comment\r\nlisten = unix:{tmp_path}/s\r\n\tthreads = 3\r\nmax-jobs=1")
    assert threads_of(connect(start_daemon("--config", path).local)) == 3
    wire = connect(start_daemon("--threads", "5", "--config", path).local)
    assert threads_of(wire) == 5
    wire.start(more=True)
    wire.run().assert_failed("busy", "max-jobs")
    assert not (tmp_path / "s").exists()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("thread = 2", "unknown key 'thread'"),
        ("private = 3", "unknown key 'private'"),
        ("threads = many", "threads must be"),
        ("use-all-gpus = yes", "true or false"),
        ("devices = first", "devices must be"),
        ("threads", "expected 'key = value'"),
        ("devices = " + "0," * 200 + "0", "at most"),
    ],
)
def test_a_fault_is_named_with_its_line(config, line, words):
    path = config(f"# settings\n\n{line}\nnonsense = 1\n")
    result = check("--config", path)
    assert result.returncode == 2
    assert "/gpuchunkd.conf:3: " in result.stderr
    assert words in result.stderr


def test_a_file_may_only_be_absent_after_a_dash(tmp_path):
    assert "No such file" in check("--config", f"{tmp_path}/absent").stderr
    assert "Is a directory" in check("--config", f"-{tmp_path}").stderr
    assert check("--config", f"-{tmp_path}/absent").returncode == 0


def test_tcp_must_be_allowed_in_the_file_too(config):
    assert "allow-plain-tcp" in check("--config", config("listen = tcp:127.0.0.1:0")).stderr


def test_the_sample_has_every_setting_with_its_default(config, key_file):
    shown = dict(re.findall(r"^#([a-z-]+) = (.*)", SAMPLE, re.MULTILINE))
    listed = check("--help").stdout.partition("--config")[0]
    defaults = dict(re.findall(r"--([a-z-]+) .*\n.*?(?:\(default: (.*)\))?$", listed, re.MULTILINE))
    assert shown.keys() == defaults.keys()
    assert all(shown[key] == default for key, default in defaults.items() if default)
    uncommented = "".join(f"{key} = {value}\n" for key, value in shown.items())
    assert check("--config", config(SAMPLE)).returncode == 0
    assert check("--config", config(uncommented), "--key-file", key_file).returncode == 0
