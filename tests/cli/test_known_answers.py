"""`fastcdc` and `xet` beside other programs.

known_answers.jsonl has what fastcdc-rs 4.0.1 and hf-xet made of inputs drawn from SHAKE-256. A
list is recorded as the SHA-256 of its entries, joined by commas.
"""

import hashlib
import itertools
import json
import shutil
import subprocess
from pathlib import Path

import pytest

LINES = Path(__file__).with_name("known_answers.jsonl").read_text().splitlines()


def noise(seed, size):
    return hashlib.shake_256(seed.encode()).digest(size)


def text(seed, size):
    def word(number):
        first, *rest = noise(f"{seed}/word{number}", 9)
        letters = "".join("etaoinshrdlucmfw"[byte & 15] for byte in rest[: 2 + first % 7])
        return letters + (" " if number % 16 else "\n")

    words = list(map(word, range(256)))
    return "".join(map(words.__getitem__, noise(seed, size // 3 + 1))).encode()


def holes(seed, size):
    data, end = bytearray(noise(seed, size)), 0
    for number in itertools.count():
        draw = int.from_bytes(noise(f"{seed}/hole{number}", 8), "little")
        start = end + 1 + draw % 2**19
        end = start + 1 + (draw >> 32) % 2**19
        if start >= size:
            break
        data[start:end] = bytes(end - start)
    return data


KINDS = {
    "random": noise,
    "zeros": lambda _, size: bytes(size),
    "period61": lambda seed, size: noise(seed, 61) * (size // 61 + 1),
    "text": text,
    "holes": holes,
}


def fingerprint(chunks, key):
    return hashlib.sha256(",".join(str(chunk[key]) for chunk in chunks).encode()).hexdigest()


@pytest.fixture(params=["cpu", "gpu"])
def chunk(request, gpuchunk):
    listing = gpuchunk.run("devices", "--format", "json")[0]
    if request.param == "gpu" and '"gpu:0"' not in listing:
        pytest.skip("there is no GPU")
    return lambda data, *words: gpuchunk.json(*words, "--device", request.param, "-", data=data)


@pytest.mark.parametrize("case", map(json.loads, LINES), ids=lambda case: str(case["input"]))
def test_known_answer(chunk, case):
    kind, seed, size = case["input"]
    words = case["command"].split()
    digest = ["--digest", "sha256"] * (words[0] == "fastcdc")
    result = chunk(KINDS[kind](seed, size)[:size], *words, *digest)
    assert fingerprint(result["chunks"], "end") == case["ends_sha256"]
    if "first_chunk_sha256" in case:
        assert result["chunks"][0]["digest"] == case["first_chunk_sha256"]
    if words[0] == "xet":
        assert fingerprint(result["chunks"], "digest") == case["chunk_hashes_sha256"]
        assert result["file_hash"] == case["file_hash"]


@pytest.mark.parametrize(("digest", "tool"), [("blake3", "b3sum"), ("sha256", "sha256sum")])
@pytest.mark.parametrize("avg", [1000, 100_000])
def test_digests_are_the_usual_tools(chunk, digest, tool, avg):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    data = noise(tool, 30 * avg)
    for each in chunk(data, "fastcdc", "--min", 64, "--avg", avg, "--digest", digest)["chunks"]:
        printed = subprocess.check_output([tool], input=data[each["start"] : each["end"]])
        assert printed[:64].decode() == each["digest"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--min 63", "min must be a whole number from 64"),
        ("--max 16777217", "max must be a whole number from 1024 to 16777216"),
        ("--level 4", "level must be"),
        ("--min 70000", "min (70000) must not exceed avg (65536)"),
        ("--max 20000", "avg (65536) must not exceed max (20000)"),
    ],
)
def test_bad_sizes_are_refused_by_name(gpuchunk, options, message):
    assert message in gpuchunk.refusal("fastcdc", *options.split(), "-", status=2)
