"""The formats, live output, and what a failure leaves behind."""

import json

import numpy as np
import pytest

RAW = ["window", "--device", "cpu", "--dtype", "f64", "-"]
SUMMARY = {"method": "window", "device": "cpu", "length": 1000, "chunk_count": 2}


def test_formats(gpuchunk, spikes):
    def output(*arguments):
        return gpuchunk.run(*RAW, *arguments, data=spikes([300, 1000]).tobytes())[0]

    ending = "2 chunks in 1000 samples, by window on cpu\n"
    assert output() == (
        "       start          end       length\n"
        "           0          300          300\n"
        "         300         1000          700\n" + ending
    )
    assert output("--summary") == ending
    assert output("--format", "csv") == "start,end\n0,300\n300,1000\n"
    assert output("--format=csv", "--summary") == ",".join(SUMMARY) + "\nwindow,cpu,1000,2\n"
    chunks = [{"start": 0, "end": 300}, {"start": 300, "end": 1000}]
    assert json.loads(output("--format", "json")) == {**SUMMARY, "chunks": chunks}
    assert json.loads(output("--format", "json", "--summary")) == SUMMARY


def test_many_chunks(gpuchunk):
    def output(form):
        arguments = ["window", "--dtype", "u8", "--max", 1, "--format", form, "-"]
        return gpuchunk.run(*arguments, data=bytes(120_000))[0]

    starts = range(120_000)
    assert output("csv").splitlines()[1:] == [f"{i},{i + 1}" for i in starts]
    assert output("table").splitlines()[1:-1] == [f"{i:12} {i + 1:12} {1:12}" for i in starts]
    assert json.loads(output("json"))["chunks"] == [{"start": i, "end": i + 1} for i in starts]


def test_parameters_reach_the_daemon(gpuchunk):
    samples = np.random.default_rng(2).normal(size=3000)
    windows = np.lib.stride_tricks.sliding_window_view(samples, 8)[1:-1]
    jumps = np.abs(np.diff(samples))[: len(windows)]
    flagged = (jumps > 0.7 * np.ptp(windows, axis=1)) & (windows.var(1) > 0.7 * windows.mean(1))
    ends = gpuchunk.ends(*RAW[1:], "--window", 8, "--threshold", 0.7, data=samples.tobytes())
    assert ends == [*(np.flatnonzero(flagged) + 2), len(samples)]


@pytest.mark.parametrize(
    ("form", "shown", "ending"),
    [
        ("csv", b"0,300\n", b"incomplete,incomplete\n"),
        ("table", b"300          300\n", b"incomplete\n"),
        ("json", b'"end":300}', b""),
    ],
)
def test_live_input_shows_cuts_and_then_its_failure(gpuchunk, form, shown, ending):
    with gpuchunk.start("window", "--format", form, "-", bufsize=0) as process:
        process.stdin.write(b"0\n" * 299 + b"100\n" + b"0\n" * 40)
        out = b""
        while not out.endswith(shown):
            more = process.stdout.read(100)
            assert more
            out += more
        rest, err = process.communicate(b"oops\n")
    assert (process.returncode, rest) == (1, ending)
    assert b"standard input: line 341 is not a number: 'oops'" in err


def test_a_deadline_ends_idle_input(gpuchunk):
    with gpuchunk.start("window", "--deadline", "20ms", "-", bufsize=0) as process:
        process.stdin.write(b"1\n")
        assert process.wait(timeout=60) == 1
        assert b"deadline" in process.stderr.read()
        assert process.stdout.read() == b""


@pytest.mark.parametrize("options", [[], ["--summary"]])
def test_a_full_disk_is_a_failure(gpuchunk, options):
    with open("/dev/full", "wb") as full:
        assert "No space left" in gpuchunk.refusal(*RAW, *options, data=bytes(80), stdout=full)
