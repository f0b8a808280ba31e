"""Columns in every format, and numbers that survive being read and printed."""

import csv
import json
from decimal import Decimal

import numpy as np

STATS = ["window", "--stats", "--device", "cpu", "-"]


def test_statistics_in_each_format(gpuchunk):
    def output(form):
        data = b"1\n2\nnan\ninf\n-0.25\n"
        return gpuchunk.run(*STATS, "--max", 2, "--format", form, data=data)[0]

    assert output("csv") == (
        "start,end,min,max,mean,variance,missing\n"
        "0,2,1,2,1.5,0.25,0\n"
        "2,4,,,,,2\n"
        "4,5,-0.25,-0.25,-0.25,0,0\n"
    )
    rows = list(csv.DictReader(output("csv").splitlines()))
    assert json.loads(output("json"))["chunks"] == [
        {name: float(text) if text else None for name, text in row.items()} for row in rows
    ]
    table = output("table").splitlines()[:-1]
    assert len({len(line) for line in table}) == 1
    assert table[0].split() == ["start", "end", "length", *list(rows[0])[2:]]
    assert table[2].split() == ["2", "4", "2", "-", "-", "-", "-", "2"]


def test_a_variance_that_overflows_is_still_json(gpuchunk):
    text = gpuchunk.run(*STATS, "--format", "json", data=b"1e308\n-1e308\n")[0]
    assert json.loads(text, parse_constant=str)["chunks"][0]["variance"] == np.inf


def echo(gpuchunk, data, *arguments):
    """Each sample as it is printed, being the least of a chunk of its own."""
    out = gpuchunk.run(*STATS, "--max", 1, "--format", "csv", *arguments, data=data)[0]
    return [row.split(",")[2] for row in out.splitlines()[1:]]


def doubles():
    random = np.random.default_rng(3)
    powers = np.concatenate([2.0 ** np.arange(-1074, 1024), 10.0 ** np.arange(-323, 309)])
    return np.concatenate(
        [
            powers,
            np.nextafter(powers, 0),
            -np.nextafter(powers, np.inf),
            np.arange(300).view("f8"),
            random.integers(0, 0x7FF << 52, 30_000).view("f8"),
            random.integers(-(10**7), 10**7, 10_000) / 1000,
            [np.finfo("f8").max],
        ]
    )


def test_doubles_print_in_their_fewest_digits(gpuchunk):
    samples = doubles()
    printed = echo(gpuchunk, samples.tobytes(), "--dtype", "f64")
    assert [Decimal(text) for text in printed] == [Decimal(repr(x)) for x in samples.tolist()]


def test_text_is_rounded_correctly(gpuchunk):
    samples = doubles().tolist()
    lines = [form % x for form in ["%r", "%.18e", "%+.6E", "%.25g"] for x in samples]
    ties = [2**53 + 1, 2**53 + 3, 2**62 + 2**9, 2**63 + 3 * 2**10]
    lines += [str(tie + nudge) for tie in ties for nudge in [-1, 0, 1]]
    lines += [f"{2**52 + k}.5" for k in range(4)]
    lines += [f"00{2**52 + k}.{tail}" for k in range(4) for tail in ["500000001", "499999999"]]
    lines += [
        "1.",
        ".5",
        "-.5e1",
        "000.0000000000000000000012",
        "1e-400",
        "1e0001",
        "0e999",
        "1e23",
    ]
    lines += [str(2**64), str(2**64 + 2**11 + 1), "0." + "0" * 400 + "1e400"]
    printed = echo(gpuchunk, "\n".join(lines).encode())
    assert [float(text) for text in printed] == [float(line) for line in lines]


def test_near_numbers_are_refused(gpuchunk):
    for text in ["-", ".", "e5", "1e", "1e+", "1.2.3", "--1", "1-", "1 2"]:
        assert f"not a number: '{text}'" in gpuchunk.refusal(*STATS, data=f"1\n{text}".encode())
