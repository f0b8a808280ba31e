"""Every form of input gives the plain array's result, or an error that says why not."""

import array
import ctypes
import gzip
import io
import os
import threading
from contextlib import ExitStack

import ml_dtypes
import numpy as np
import pandas as pd
import pytest

import gpuchunk
from gpuchunk import _files
from support.oracle import series, window_ends

SAMPLES = series(5000)
ENDS = window_ends(SAMPLES)
# Sent at once, staged in shared memory, and in several pieces.
LENGTHS = [5000, 100_000, 400_001]


@pytest.fixture
def pipe_of():
    """Gives the path of a pipe that holds these few bytes."""
    with ExitStack() as stack:

        def make(data):
            reader, writer = os.pipe()
            stack.callback(os.close, reader)
            os.write(writer, data)
            os.close(writer)
            return f"/dev/fd/{reader}"

        yield make


def as_npy(x):
    file = io.BytesIO()
    np.save(file, x)
    return file.getvalue()


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", "bBhHiIqQefd?")
def test_number_types(client, kind, order):
    x = np.random.default_rng(0).integers(-100, 100, 3000).clip(-3, 50).astype(order + kind)
    assert client.window(x).ends.tolist() == window_ends(x)


def test_bfloat16(client):
    x = SAMPLES.astype(ml_dtypes.bfloat16)
    expected = window_ends(x)
    assert client.window(x).ends.tolist() == expected
    assert client.window(np.repeat(x, 2)[::2]).ends.tolist() == expected
    assert client.window(x.tobytes(), dtype="bfloat16").ends.tolist() == expected


FORMS = {
    "plain": lambda x: x,
    "strided": lambda x: np.repeat(x, 3)[::3],
    "reversed": lambda x: x[::-1].copy()[::-1],
    "swapped": lambda x: x.astype(">f4"),
    "swapped column": lambda x: np.stack([x, -x], 1).astype(">f8")[:, 0],
    "record field": lambda x: np.rec.fromarrays([x > 0, x], names="flag,value")["value"],
    "unaligned": lambda x: np.frombuffer(b"-" + x.tobytes(), "f4", offset=1),
    "list": lambda x: x.tolist(),
    "array": lambda x: array.array("f", x),
    "memoryview": memoryview,
    "series": lambda x: pd.Series(x, index=np.arange(len(x))[::-1]),
    "nullable": lambda x: pd.Series(x, dtype="Float32"),
    "index": pd.Index,
    "masked": np.ma.masked_invalid,
}


@pytest.mark.parametrize("length", LENGTHS)
def test_forms_of_a_series(any_client, length):
    x = series(length)
    expected = window_ends(x)
    for name, form in FORMS.items():
        assert any_client.window(form(x)).ends.tolist() == expected, name


@pytest.mark.parametrize("x", [[], np.empty(0), np.empty((0, 2), ">i4")[:, 0]])
def test_no_input_has_no_chunks(client, x):
    chunks = client.shift(x, stats=True)
    assert (len(chunks), len(chunks.starts), len(chunks.mean), chunks.split(x)) == (0, 0, 0, [])


@pytest.mark.parametrize("dtype", ["Int32", "Float64", "masked"])
def test_missing_values(client, dtype):
    x = np.repeat([1.0, np.nan, 1.0], [50, 20, 50])
    if dtype == "masked":
        given = np.ma.array(np.ones(120, int), mask=np.isnan(x))
    else:
        given = pd.Series(x).astype(dtype)
    chunks = client.shift(given, stats=True)
    assert (chunks.ends.tolist(), chunks.missing.tolist()) == ([50, 70, 120], [0, 20, 0])
    with pytest.raises(gpuchunk.BadInputError, match="item 50 is missing"):
        client.budget(given, budget=10)


def test_nullable_integers_stay_exact(client):
    weights = pd.Series([2**60 + 1, 1, 2], dtype="Int64")
    assert client.budget(weights, budget=2**60 + 2).weight.tolist() == [2**60 + 2, 2]


@pytest.mark.parametrize("length", LENGTHS)
def test_files_of_numbers(any_client, tmp_path, length):
    x = series(length)
    expected = window_ends(x)
    for dtype in ("<f4", ">f8"):
        np.save(tmp_path / "x.npy", x.astype(dtype))
        x.astype(dtype).tofile(tmp_path / "x.bin")
        assert any_client.window(tmp_path / "x.npy").ends.tolist() == expected
        assert any_client.window(f"{tmp_path}/x.bin", dtype=dtype).ends.tolist() == expected


@pytest.mark.parametrize("dtype", ["<f8", ">f8"])
def test_a_pipe_of_numbers(client, pipe_of, monkeypatch, dtype):
    monkeypatch.setattr(_files, "PIECE_SIZE", 1001)
    data = SAMPLES.astype(dtype).tobytes()
    assert client.window(pipe_of(data), dtype=dtype).ends.tolist() == ENDS
    assert client.batch("window", pipe_of(data), [0, 5000], dtype=dtype).ends.tolist() == ENDS
    with pytest.raises(gpuchunk.BadInputError, match=r"ends within|not a multiple"):
        client.window(pipe_of(data[:-1]), dtype=dtype)


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (gzip.compress(SAMPLES.tobytes()), "compressed with gzip"),
        (b"1.5\n2.5\n" * 500, "text"),
        (b"RIFF" + bytes(4000), "a WAV or other RIFF file"),
        (b"7z\xbc\xaf" + bytes(4000), "a 7-Zip archive"),
        (b"\xd0\xcf\x11\xe0" + bytes(4000), "an Office file"),
        (b"MATLAB 5.0" + bytes(4002), "a MATLAB file"),
        (b"SQLite format 3" + bytes(4001), "an SQLite database"),
        (b"ARROW1\0" + bytes(4001), "an Arrow or Feather file"),
    ],
    ids=["gzip", "text", "wav", "7z", "xls", "mat", "sqlite", "arrow"],
)
def test_what_is_not_raw_whatever_its_name(client, pipe_of, tmp_path, data, kind):
    (tmp_path / "x.dat").write_bytes(data)
    for path in (tmp_path / "x.dat", pipe_of(data)):
        with pytest.raises(gpuchunk.BadInputError, match=f"is {kind}.*, not raw"):
            client.window(path, dtype="f4")


def test_a_npy_header_is_never_taken_for_numbers(client, pipe_of):
    data = as_npy(SAMPLES)
    for given in (data, pipe_of(data)):
        with pytest.raises(gpuchunk.BadInputError, match=r"a \.npy"):
            client.window(given, dtype="f4")
    assert client.xet(data).length == client.xet(pipe_of(data)).length == len(data)


def test_narrow_samples_may_look_like_text(client, tmp_path):
    (tmp_path / "x").write_bytes(b"1.5\n2.5\n" * 10)
    assert client.window(tmp_path / "x", dtype="u1").length == 80


def test_whole_floats_are_whole_numbers(client):
    assert client.budget([600, 400, 1], budget=1e3).ends.tolist() == [2, 3]
    with pytest.raises(gpuchunk.BadParameterError, match="whole number"):
        client.budget([1], budget=1000.5)


def test_empty_files(client, tmp_path):
    np.save(tmp_path / "x.npy", np.empty(0))
    (tmp_path / "x").touch()
    assert len(client.window(tmp_path / "x.npy")) == len(client.xet(tmp_path / "x")) == 0
    assert len(client.window(tmp_path / "x", dtype=">f4")) == 0


def test_forms_of_bytes(any_client, tmp_path):
    grid = np.random.default_rng(0).integers(0, 2**16, (1000, 700)).astype(">u2")
    data = grid.tobytes()
    (tmp_path / "data").write_bytes(data)
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[data], daemon=True)
    writer.start()
    expected = any_client.xet(data).file_hash
    forms = [tmp_path / "pipe", tmp_path / "data", bytearray(data), memoryview(data)]
    forms.append(ctypes.create_string_buffer(data, len(data)))
    for form in [*forms, grid, np.asfortranarray(grid), np.frombuffer(data, "M8[s]")]:
        assert any_client.xet(form).file_hash == expected
    writer.join()


def test_a_file_that_hides_its_size(client):
    with open("/proc/self/cmdline", "rb") as file:
        assert client.xet(file.name).file_hash == client.xet(file.read()).file_hash


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (np.ones((5, 2)), r"one-dimensional, not of shape \(5, 2\)"),
        (pd.DataFrame({"a": [1.0]}), "pick a column"),
        (7, "one-dimensional"),
        (np.ones(5, complex), "not complex128"),
        (np.ones(5, "M8[s]"), "not datetime64"),
        (np.ones(5, np.longdouble), "up to 64 bits"),
        (pd.Series(["1", None, "2"]), "not object"),
        (None, "not object"),
        (b"12345678", "dtype="),
    ],
)
def test_what_is_no_series(client, x, message):
    with pytest.raises(ValueError, match=message):
        client.window(x)


@pytest.mark.parametrize("x", [5, [b"a", b"b"], io.BytesIO(b"a"), np.array([b"a"], object)])
def test_what_is_not_bytes(client, x):
    with pytest.raises(gpuchunk.BadInputError, match="xet takes bytes"):
        client.xet(x)


def test_dtype_never_reinterprets_an_array(client):
    assert client.window(SAMPLES, dtype="float32").ends.tolist() == ENDS
    with pytest.raises(gpuchunk.BadParameterError, match="holds float32, not int32"):
        client.window(SAMPLES, dtype="int32")
    for dtype in ("<f4", ">f4"):
        with pytest.raises(gpuchunk.BadInputError, match="5 bytes"):
            client.window(b"12345", dtype=dtype)


def test_bad_files(client, tmp_path):
    np.save(tmp_path / "cut.npy", SAMPLES)
    os.truncate(tmp_path / "cut.npy", 1000)
    np.save(tmp_path / "objects.npy", np.array([{}]))
    (tmp_path / "table.csv").write_text("1\n2\n")
    (tmp_path / "raw").write_text("1234")
    (tmp_path / "twice.npy").write_bytes(as_npy(SAMPLES) * 2)
    os.mkfifo(tmp_path / "pipe.npy")
    for name, message in [
        ("cut.npy", "cut off"),
        ("objects.npy", "objects"),
        ("twice.npy", "more data"),
        ("pipe.npy", "no regular file"),
        ("raw", "dtype="),
    ]:
        with pytest.raises(gpuchunk.BadInputError, match=message):
            client.window(tmp_path / name)
    with pytest.raises(gpuchunk.BadInputError, match="pandas"):
        client.window(tmp_path / "table.csv", dtype="f4")
    with pytest.raises(FileNotFoundError):
        client.xet(tmp_path / "absent")
    with pytest.raises(IsADirectoryError):
        client.xet(tmp_path)
