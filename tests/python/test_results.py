"""Parameters, results and errors."""

import hashlib
import json
import pickle
import subprocess

import numpy as np
import pandas as pd
import pytest

import gpuchunk
from gpuchunk import _errors, _options
from support.oracle import series, window_ends

SAMPLES = series(5000)
DATA = np.random.default_rng(0).bytes(500_000)


def test_the_typed_keywords_are_the_librarys_parameters():
    for method, defaults in _options.DEFAULTS.items():
        typed = getattr(_options, f"{method.title()}Options", _options.JobOptions)
        assert set(typed.__annotations__) - {"device", "deadline", "dtype"} == set(defaults)


def test_parameters(client):
    chunks = client.window(SAMPLES, window=np.int8(5), threshold=0.7, min=None, device="cpu")
    assert (chunks.ends.tolist(), chunks.device) == (window_ends(SAMPLES, 5, 0.7), "cpu")
    assert client.shift(np.ones(25), max=10, min_window=4).ends.tolist() == [10, 20, 25]
    assert len(client.fastcdc(DATA, seed=2**64 - 1)) > 1


def test_statistics_and_split(client):
    chunks = client.window(SAMPLES, stats=np.True_)
    parts = chunks.split(SAMPLES)
    assert all(np.shares_memory(part, SAMPLES) for part in parts)
    assert np.array_equal(np.concatenate(parts), SAMPLES)
    assert chunks.lengths.tolist() == [len(part) for part in parts]
    assert list(chunks) == list(zip(chunks.starts, chunks.ends, strict=True))
    table = chunks.to_pandas()
    assert list(table) == ["start", "end", "min", "max", "mean", "variance", "missing"]
    for name, plain in [("min", np.min), ("max", np.max), ("mean", np.mean), ("variance", np.var)]:
        assert getattr(chunks, name) == pytest.approx([plain(part.astype("f8")) for part in parts])
        assert np.array_equal(table[name], getattr(chunks, name))


def test_split_goes_by_position_and_checks_the_length(client):
    x = pd.Series(SAMPLES, index=np.arange(5000.0)[::-1])
    chunks = client.window(x)
    assert chunks.split(x)[1].index[0] == 4999 - chunks.ends[0]
    with pytest.raises(ValueError, match="cover 5000 elements, but this has 4999"):
        chunks.split(SAMPLES[1:])
    with pytest.raises(AttributeError, match="stats=True"):
        _ = chunks.mean


@pytest.mark.parametrize("data", [DATA, np.frombuffer(DATA, "f8").reshape(-1, 2)], ids=type)
def test_digests(client, data):
    chunks = client.fastcdc(data, digest="sha256")
    hashes = [hashlib.sha256(part) for part in chunks.split(data)]
    assert [row.tobytes() for row in chunks.digests] == [one.digest() for one in hashes]
    assert chunks.to_pandas()["digest"].tolist() == [one.hexdigest() for one in hashes]


def test_xet_is_spelled_as_the_command_does(client, shared_daemon):
    command = ["gpuchunk", "xet", "--connect", shared_daemon.local, "--format", "json", "-"]
    printed = json.loads(subprocess.check_output(command, input=DATA))
    chunks = pickle.loads(pickle.dumps(client.xet(DATA)))
    assert chunks.file_hash == printed["file_hash"]
    assert chunks.hex_digests() == [chunk["digest"] for chunk in printed["chunks"]]


def test_budget(any_client):
    chunks = any_client.budget([3, 4, 5, 1, 9], budget=7, oversize="alone")
    assert (chunks.ends.tolist(), chunks.weight.tolist()) == ([2, 4, 5], [7, 6, 9])
    assert any_client.budget([2**63], budget=1, oversize="alone").weight.tolist() == [2**63]
    chunks = any_client.budget([10, 13, 17, 22], budget=7, offsets=True)
    assert chunks.split(["a", "b", "c"]) == [["a", "b"], ["c"]]
    for flags in ([1, 0, 1], np.array([1, 9, 0, 9, 1], bool)[::2], b"\1\0\1"):
        chunks = any_client.budget([3, 4, 4], budget=7, active=flags, pack_active=True)
        assert (chunks.ends.tolist(), chunks.active.tolist()) == ([3], [2])
    with pytest.raises(gpuchunk.BadInputError, match="item 1"):
        any_client.budget([3, 4, 4], budget=7, active=[1, 256, 1])


def test_flags_with_streamed_weights(any_client):
    weights, flags = np.ones(400_000, ">i4"), np.arange(400_000) % 4 == 0
    assert any_client.budget(weights, budget=200_000, active=flags).active.tolist() == [50_000] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"widow": 3}, "no parameter 'widow'"),
        ({"window": 0}, "from 1 to 65536, not 0"),
        ({"window": -1}, "not '-1'"),
        ({"window": 2.5}, "whole number"),
        ({"window": True}, "not true"),
        ({"window": 2**64}, "whole number"),
        ({"threshold": float("nan")}, "strictly between"),
        ({"min": 9, "max": 3}, "must not exceed"),
        ({"device": "tpu"}, "tpu"),
        ({"deadline": -1}, "deadline"),
        ({"active": [1]}, "no parameter 'active'"),
    ],
)
def test_bad_parameters(client, options, message):
    with pytest.raises(gpuchunk.BadParameterError, match=message):
        client.window(SAMPLES, **options)


def test_errors_have_their_class_and_survive_pickling(client, tmp_path):
    calls = [
        (gpuchunk.UnknownMethodError, lambda: client.run("nothing", SAMPLES)),
        (gpuchunk.BadInputError, lambda: client.budget([1, -1], budget=5)),
        (gpuchunk.NoDeviceError, lambda: client.window(SAMPLES, device=63)),
        (gpuchunk.UnreachableError, lambda: gpuchunk.Client(f"unix:{tmp_path}/no", retries=0)),
        (gpuchunk.DeadlineError, lambda: client.shift(np.zeros(1 << 26, "u1"), deadline=0.001)),
    ]
    for kind, call in calls:
        with pytest.raises(kind) as caught:
            call()
        copy = pickle.loads(pickle.dumps(caught.value))
        assert (type(copy), str(copy)) == (kind, str(caught.value))
        assert copy.retryable == isinstance(copy, ConnectionError)
    assert client.window(SAMPLES).ends.tolist() == window_ends(SAMPLES)


def test_a_code_without_a_class():
    error = _errors.make_error("version", b"cut off \xc3", 0)
    assert (type(error), error.code, str(error)) == (gpuchunk.Error, "version", "cut off \ufffd")
