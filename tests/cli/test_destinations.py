"""--output: what it writes, and what each kind of failure leaves behind."""

import csv
import io
import os
import signal
import subprocess

import numpy as np
import pytest

from support.daemon import wait_until

EACH = ["window", "--max", 1, "--dtype", "u8"]
ROWS = "start,end\n0,1\n1,2\n"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("name", "form"), [("a.csv", "csv"), ("a.JSON", "json"), ("a.jsonl", "json"), ("a", "table")]
)
def test_the_name_gives_the_format(gpuchunk, tmp_path, name, form):
    options = [*EACH, "--device", "cpu", "-"]
    assert gpuchunk.run(*options, "--output", name, data=b"ab", cwd=tmp_path, umask=0o27)[0] == ""
    expected = gpuchunk.run(*options, "--format", form, data=b"ab")[0]
    assert contents(tmp_path) == {name: expected.encode()}
    assert (tmp_path / name).stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("line", "data"),
    [
        ("window --max 3 --stats", b"1\n2.5\nnan\n\n4\nnan\nnan\nnan\n"),
        ("window --max 2 --column 3,1", b"a,b,c\n1,2,3\n,5,6\n7,8,\n1,1,1\n"),
        ("window --max 1 --dtype u8", bytes(70_000)),
        ("window --dtype u8", b""),
        ("budget --budget 2 --edges", b"0 1\n0 2\n3 1\n5 5\n"),
        ("xet", np.random.default_rng(1).bytes(400_000)),
    ],
    ids=range(6),
)
def test_an_array_holds_what_csv_does(gpuchunk, tmp_path, line, data):
    options = [*line.split(), "-"]
    gpuchunk.run(*options, "--output", tmp_path / "a.npy", data=data)
    array = np.load(tmp_path / "a.npy")
    piped = gpuchunk.run(*options, "--format", "npy", data=data)[0]
    assert piped.encode(errors="surrogateescape") == (tmp_path / "a.npy").read_bytes()

    reader = csv.DictReader(io.StringIO(gpuchunk.run(*options, "--format", "csv", data=data)[0]))
    rows = list(reader)
    names = [name for name in reader.fieldnames if name not in ("file", "file_hash", "channel")]
    assert list(array.dtype.names) == names + ["column"] * ("--column" in line)
    for name in names:
        expected = np.array([row[name] or "nan" for row in rows], array.dtype[name])
        np.testing.assert_array_equal(array[name], expected)
    if "--column" in line:
        assert ["_abc"[number] for number in array["column"]] == [row["channel"] for row in rows]


@pytest.mark.parametrize("name", ["old.csv", "new.csv", "old.npy"])
@pytest.mark.parametrize("cause", ["input", "disk"])
def test_a_failure_changes_nothing(gpuchunk, tmp_path, name, cause):
    for old in ["old.csv", "old.npy", "old.svg"]:
        (tmp_path / old).write_text("precious")
    before = contents(tmp_path)
    refusal = gpuchunk.refusal(
        *["window", "--max", 1, "--output", name, "--plot", "old.svg", "-"],
        data=b"1\n" * 100_000 + b"oops\n" * (cause == "input"),
        wrapper=["prlimit", "--fsize=100000"] * (cause == "disk"),
        cwd=tmp_path,
    )
    assert {"input": "oops", "disk": "File too large"}[cause] in refusal
    assert f"{name} was not" in refusal
    assert contents(tmp_path) == before


def test_a_picture_that_fails_holds_back_the_results(gpuchunk, tmp_path):
    options = ["--output", tmp_path / "a.csv", "--plot", "/dev/full", "-"]
    assert "/dev/full: No space left" in gpuchunk.refusal(*EACH, *options, data=b"ab")
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_changes_nothing(gpuchunk, tmp_path, number):
    (tmp_path / "a.csv").write_text("precious")
    options = [*EACH, "--output", "a.csv", "--plot", "a.svg", "-"]
    wrapper = ["env", "--default-signal"]
    with gpuchunk.start(*options, cwd=tmp_path, bufsize=0, wrapper=wrapper) as process:
        process.stdin.write(bytes(1000))
        wait_until(lambda: any(path.stat().st_size > 1000 for path in tmp_path.iterdir()))
        process.send_signal(number)
        assert process.wait(60) == -number
        assert process.stderr.read() == b""
    assert contents(tmp_path) == {"a.csv": b"precious"}


def test_a_closed_pipe_ends_the_run_quietly(gpuchunk, tmp_path):
    with gpuchunk.start(*EACH, "--plot", tmp_path / "a.svg", "/dev/zero") as process:
        assert process.stdout.read(100)
        process.stdout.close()
        assert process.wait(60) == -signal.SIGPIPE
        assert process.stderr.read() == b""
    assert contents(tmp_path) == {}


def test_closed_streams(gpuchunk):
    for redirection in ["<&-", ">&-"]:
        wrapper = ["sh", "-c", f'exec "$@" {redirection}', "sh"]
        assert "Bad file descriptor" in gpuchunk.refusal(*EACH, "-", wrapper=wrapper)


@pytest.mark.parametrize(
    "line",
    [
        "window --output in.svg in.svg",
        "window --output soft in.svg",
        "window --output hard soft",
        "window --output hard -",
        "window --plot ./in.svg in.svg",
        "xet --output hard /dev/null in.svg",
        "budget --budget 5 --active in.svg --output hard /dev/null",
        "xet --output hard .",
    ],
)
def test_input_is_never_overwritten(gpuchunk, tmp_path, line):
    (tmp_path / "in.svg").write_text("1\n")
    (tmp_path / "soft").symlink_to("in.svg")
    os.link(tmp_path / "in.svg", tmp_path / "hard")
    before = contents(tmp_path)
    with (tmp_path / "in.svg").open() as stdin:
        options = {"cwd": tmp_path, "stdin": stdin, "status": 1 if line.endswith(".") else 2}
        assert "is an input" in gpuchunk.refusal(*line.split(), "--format", "csv", **options)
    assert contents(tmp_path) == before


def test_drafts_are_not_taken_for_input(gpuchunk, tmp_path):
    (tmp_path / "a").write_text("a")
    gpuchunk.run("xet", "--summary", "--output", "b.csv", "--plot", "c.svg", ".", cwd=tmp_path)
    with (tmp_path / "b.csv").open() as results:
        assert [row["file"] for row in csv.DictReader(results)] == ["./a"]


@pytest.mark.parametrize("exists", [False, True])
def test_links_are_followed_and_modes_kept(gpuchunk, tmp_path, exists):
    (tmp_path / "far").mkdir()
    (tmp_path / "a.csv").symlink_to("far/b")
    (tmp_path / "far/b").symlink_to("c")
    target = tmp_path / "far/c"
    if exists:
        target.touch(0o600)
    gpuchunk.run(*EACH, "--output", tmp_path / "a.csv", "-", data=b"ab", umask=0o22)
    assert target.read_text() == ROWS
    assert target.stat().st_mode & 0o777 == (0o600 if exists else 0o644)
    assert (tmp_path / "a.csv").is_symlink()
    assert (tmp_path / "far/b").is_symlink()


@pytest.mark.parametrize("name", ["-", "/dev/stdout", "/dev/fd/1"])
def test_standard_output_by_name(gpuchunk, tmp_path, name):
    options = [*EACH, "--format", "csv", "--output", name, "-"]
    assert gpuchunk.run(*options, data=b"ab")[0] == ROWS
    (tmp_path / "log").write_text("before\n")
    with (tmp_path / "log").open("a") as log:
        gpuchunk.run(*options, data=b"ab", stdout=log)
    assert (tmp_path / "log").read_text() == "before\n" + ROWS


def test_a_fifo(gpuchunk, tmp_path):
    fifo = tmp_path / "a.npy"
    os.mkfifo(fifo)
    with subprocess.Popen(["timeout", "60", "cat", fifo], stdout=subprocess.PIPE) as reader:
        gpuchunk.run(*EACH, "--output", fifo, "-", data=b"ab")
        assert np.load(io.BytesIO(reader.stdout.read())).tolist() == [(0, 1), (1, 2)]
    assert fifo.is_fifo()


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("window --output no/a -", 1, "cannot write no/a: No such file"),
        ("window --output . -", 1, "Is a directory"),
        ("window --output a/ -", 1, "Is a directory"),
        ("window --output a.xlsx -", 2, "--output writes"),
        ("window --output a.npy --summary -", 2, "use CSV or JSON"),
        ("xet --output a.npy a b", 2, "use CSV or JSON"),
        ("xet --output a.npy .", 1, "Is a directory"),
        ("devices --format npy", 2, "table, csv or json"),
        ("xet --plot a.bin b.bin", 2, "--plot writes SVG"),
        ("window --plot a.svg --format csv --output ./a.svg -", 2, "a file each"),
        ("window --plot /dev/stdout -", 2, "a file each"),
    ],
)
def test_refusals(gpuchunk, tmp_path, line, status, words):
    assert words in gpuchunk.refusal(*line.split(), status=status, cwd=tmp_path)
    assert contents(tmp_path) == {}
