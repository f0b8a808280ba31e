"""Text for a method of integers is read exactly."""

from decimal import Decimal

import pytest

BUDGET = ["budget", "--budget", 2**62, "-"]


def test_weights_past_the_precision_of_a_double(gpuchunk):
    weights = [2**62 - 1, 1, 1, 2**53 + 2]
    chunks = gpuchunk.json(*BUDGET, data="\r\n".join(map(str, weights)).encode())["chunks"]
    assert [(chunk["end"], chunk["weight"]) for chunk in chunks] == [(2, 2**62), (4, 2**53 + 3)]


def test_whole_numbers_spelled_as_reals(gpuchunk):
    assert gpuchunk.json(*BUDGET, data=b"3.0\n1e+05\n2.50e1\n")["chunks"][0]["weight"] == 100_028
    for weight in [2**53 + 1, 2**62 - 1]:
        data = f"{Decimal(weight):.18e}\n".encode()
        assert gpuchunk.json(*BUDGET, data=data)["chunks"][0]["weight"] == weight


def test_a_faulty_item_after_empty_cells(gpuchunk):
    assert "not counted" in gpuchunk.refusal(*BUDGET, data=b"a,w\nx,1\ny,\nz,-1\n")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1.5", "is not a whole number"),
        ("1e19", "is too large for i64"),
        ("9007199254740993.5", "is not a whole"),
        ("nan", "is not a whole number: 'nan'\n"),
        (2**63, "is too large for i64"),
    ],
)
def test_refusals(gpuchunk, text, words):
    assert f"line 2 {words}" in gpuchunk.refusal(*BUDGET, data=f"1\n{text}\n".encode())


def test_plan_and_bench(gpuchunk):
    options = ["budget", "--budget", "64K", "--size", "1M"]
    assert gpuchunk.json("plan", *options)["dtype"] == "u32"
    figures = gpuchunk.json("bench", *options, "--duration", 0)
    assert 40 <= figures["chunk_count"] / 4 <= 64
