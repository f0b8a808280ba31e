"""The progress bar, and completion in bash."""

import os
import re
import select
import signal
import subprocess
import termios
from pathlib import Path

import pytest

COMPLETION = Path(__file__).parents[2] / "client/cli/gpuchunk.bash"
BAR = rb"\r\d+ bytes  \d:\d\d *\r"


class Terminal:
    def __init__(self, stack, columns=80):
        self.near, self.far = os.openpty()
        stack.callback(os.close, self.near)
        stack.callback(os.close, self.far)
        termios.tcsetwinsize(self.far, (24, columns))
        self.received = b""

    def read_until(self, pattern):
        start = len(self.received)
        while not re.search(pattern, self.received[start:], re.DOTALL):
            assert select.select([self.near], [], [], 60)[0], self.received
            self.received += os.read(self.near, 4096)

    def screen(self):
        """The lines that are left to be seen."""
        os.write(self.far, b"\0")
        self.read_until(b"\0")
        lines = []
        for line in self.received[:-1].decode().split("\n"):
            shown = ""
            for part in line.split("\r"):
                shown = part + shown[len(part) :]
            lines.append(shown.rstrip())
        return "\n".join(lines)


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_the_bar_leaves_only_the_results(gpuchunk, stack, form):
    terminal = Terminal(stack)
    options = ["window", "--device", "cpu", "--max", 50, "--format", form, "-"]
    with gpuchunk.start(*options, stdout=terminal.far, stderr=terminal.far, bufsize=0) as process:
        process.stdin.write(b"1\n")
        terminal.read_until(BAR)
        process.stdin.write(b"1\n" * 99)
        terminal.read_until(b'"end":50}' if form == "json" else rb"50\r\n.*" + BAR)
    assert terminal.screen() == gpuchunk.run(*options, data=b"1\n" * 100)[0]


def test_the_bar_makes_way_for_messages_and_signals(gpuchunk, stack):
    terminal = Terminal(stack)
    options = {"stderr": terminal.far, "bufsize": 0, "wrapper": ["env", "--default-signal"]}
    for ending in ["signal", "message"]:
        with gpuchunk.start("window", "-", **options) as process:
            process.stdin.write(b"1\n")
            terminal.read_until(BAR)
            if ending == "signal":
                process.send_signal(signal.SIGINT)
                process.wait(60)
                terminal.read_until(rb"\r +\r")
            else:
                process.stdin.write(b"oops\n")
    assert re.fullmatch("gpuchunk: standard input: line 2 [^\n]*\n", terminal.screen())


def test_the_bar_of_a_file_fits_the_terminal(gpuchunk, stack, tmp_path):
    terminal = Terminal(stack, columns=44)
    with (tmp_path / "zeros").open("wb") as zeros:
        zeros.truncate(1 << 40)
    process = stack.enter_context(
        gpuchunk.start("xet", "--summary", zeros.name, stderr=terminal.far)
    )
    stack.callback(process.kill)
    terminal.read_until(rb"\r\[[#-]{24}\] +\d+% of 1 TiB")
    process.terminate()
    process.wait(60)
    assert max(map(len, terminal.received.split(b"\r"))) == 43
    assert terminal.screen() == ""


def test_no_bar_without_a_terminal(gpuchunk, stack):
    """The run that has one tells when the bar is due."""
    terminal = Terminal(stack)
    with gpuchunk.start("xet", "-", stdout=terminal.far, bufsize=0) as quiet:
        quiet.stdin.write(bytes(4 << 20))
        with gpuchunk.start("window", "-", stderr=terminal.far, bufsize=0) as shown:
            shown.stdin.write(b"1\n")
            terminal.read_until(BAR)
        assert quiet.communicate(timeout=60)[1] == b""


def test_an_array_is_not_for_a_terminal(gpuchunk, stack):
    options = {"stdout": Terminal(stack).far, "status": 2}
    assert "--output" in gpuchunk.refusal("window", "--format", "npy", "-", **options)


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("s", "shift status"),
        ("plan ", "window shift fastcdc xet budget graph"),
        ("bench g", ""),
        ("window --t", "--threshold --time --timeout"),
        ("xet --d", "--dedup --device --deadline"),
        ("plan graph --edge", "--edges --edge-count --edge-bytes"),
        ("plan budget --o", "--offsets --oversize"),
        ("window --format ", "table csv json npy"),
        ("status --format = ", "table csv json"),
        ("window --device ", "auto gpu cpu"),
        ("window --dtype f", "f16 f32 f64"),
        ("window --delimiter ", "comma semicolon tab bar space"),
        ("window --decimal ", "point comma"),
        ("fastcdc --digest ", "blake3 sha256 none"),
        ("bench --transport ", "inline stream shared file"),
        ("window --output ", ""),
        ("window --stats ", ""),
    ],
)
def test_completion(line, offers):
    script = """source "$0"; COMP_WORDS=(gpuchunk "$@"); COMP_CWORD=$#
        _gpuchunk gpuchunk "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    out = subprocess.check_output(["bash", "-c", script, COMPLETION, *line.split(" ")], text=True)
    assert sorted(out.split()) == sorted(offers.split())
