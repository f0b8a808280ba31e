"""Usage, and the commands that are not methods."""

import csv
import json
import re

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "a command is needed"),
        ("widow -", "unknown command 'widow'"),
        ("plan widow -", "unknown method 'widow'"),
        ("window", "needs a file"),
        ("window a b", "unexpected argument 'b'"),
        ("window --colour -", "unknown option '--colour'"),
        ("window -x -", "unknown option '-x'"),
        ("window - --window", "--window needs a value"),
        ("window --window 0 -", "from 1 to 65536, not 0"),
        ("window --window 2.5 -", "not '2.5'"),
        ("window --threshold nan -", "strictly between 0 and 1"),
        ("window --min 9 --max 8 -", "must not exceed"),
        ("window --dtype float -", "f32 f64"),
        ("window --format xml -", "table, csv, json or npy"),
        ("window --device tpu -", "'tpu'"),
        ("window --deadline soon -", "'soon'"),
        ("window --connect nowhere -", "unix:PATH"),
        ("devices --timeout 0", "'0'"),
        ("devices --timeout 5ms", "at least 100 ms"),
        ("keygen", "a new file"),
        ("keygen a b", "unexpected argument 'b'"),
        ("devices --summary", "unknown option"),
        ("plan window", "a file or --size"),
        ("plan window --size -1", "'-1'"),
        ("bench --size 7", "multiple of 4"),
        ("bench --size 4 --dtype f64", "multiple of 8"),
        ("window --dedup -", "unknown option '--dedup'"),
        ("window --max 4X -", "not '4X'"),
        ("window --stats=yes -", "--stats takes no value"),
        ("bench --concurrency 0", "'0'"),
    ],
)
def test_wrong_command_lines(gpuchunk, line, words):
    assert words in gpuchunk.refusal(*line.split(), status=2)


def test_help_and_version(gpuchunk):
    assert re.fullmatch(r"gpuchunk \d+\.\d+\.\d+\n", gpuchunk.run("--version")[0])
    overview = gpuchunk.run("--help")[0]
    for command in ["window", "devices", "status", "keygen", "plan", "plan graph", "bench"]:
        assert f"\n  {command}  " in overview
        assert f"Examples:\n  gpuchunk {command}" in gpuchunk.run(*command.split(), "--help")[0]
    assert re.search(r"--threshold X .*\(0\.1\)", gpuchunk.run("window", "-h")[0])


def test_failed_jobs(gpuchunk, tmp_path):
    absent = f"unix:{tmp_path}/absent"
    assert absent in gpuchunk.refusal("window", "--connect", absent, "-")
    refusal = gpuchunk.refusal("window", "--device", 999, "--format", "csv", "-", data=b"1\n")
    assert "no gpu" in refusal.lower()


def test_devices(gpuchunk):
    lines = gpuchunk.run("devices", "--format", "json")[0].splitlines()
    devices = [json.loads(line) for line in lines]
    assert (devices[-1]["device"], devices[-1]["valid"]) == ("cpu", True)
    rows = csv.DictReader(gpuchunk.run("devices", "--format", "csv")[0].splitlines())
    assert [(row["name"], row["reason"]) for row in rows] == [
        (device["name"], device["reason"]) for device in devices
    ]
    assert re.search(r"^device +cpu$", gpuchunk.run("devices")[0], re.MULTILINE)


def test_plan(gpuchunk, tmp_path):
    def plan(*arguments, **options):
        return gpuchunk.json("plan", "window", "--device", "cpu", *arguments, **options)

    np.save(tmp_path / "a.npy", np.zeros(512))
    expected = plan("--size", "4K", "--dtype", "f64")
    assert (expected["device"], expected["size"]) == ("cpu", 4096)
    assert expected["tile"] > 0
    assert plan(tmp_path / "a.npy") == plan("-", data=b"1\n" * 512) == expected


@pytest.mark.parametrize("transport", ["inline", "stream", "shared", "file"])
def test_bench(gpuchunk, transport):
    options = ["--size", "1M", "--concurrency", 3, "--duration", "20ms", "--device", "cpu"]
    figures = gpuchunk.json("bench", "window", "--transport", transport, *options)
    assert (figures["transport"], figures["device"]) == (transport, "cpu")
    assert 2048 < 2**18 / figures["chunk_count"] < 4096
    assert figures["jobs"] >= 3
    assert 0 < figures["p50_us"] <= figures["p90_us"] <= figures["p99_us"] <= figures["max_us"]


def test_bench_makes_the_same_numbers_in_each_type(gpuchunk):
    options = ["bench", "--device", "cpu", "--duration", 0]
    types = {"i8": 1, "u16": 2, "f16": 2, "bf16": 2, "f32": 4, "i64": 8, "f64": 8}
    counts = {
        gpuchunk.json(*options, "--dtype", dtype, "--size", width << 16)["chunk_count"]
        for dtype, width in types.items()
    }
    assert len(counts) == 1
    assert 16 <= counts.pop() <= 32


def test_parameters_take_units(gpuchunk):
    assert gpuchunk.ends("--max", "1K", "--dtype", "u8", "-", data=bytes(2000)) == [1024, 2000]


def test_bench_over_tcp(gpuchunk):
    options = ["bench", "--connect", gpuchunk.tcp, "--size", "16K", "--duration", 0]
    assert gpuchunk.json(*options)["transport"] == "inline"
    assert "Unix socket" in gpuchunk.refusal(*options, "--transport", "shared")
