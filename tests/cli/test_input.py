"""Each form of file gives the same cuts, or a refusal that says why."""

import bz2
import gzip
import io
import lzma

import numpy as np
import pytest

ENDS = [300, 700, 1000]
LONG_ENDS = [5, 131_072, 262_145, 700_000, 1_200_001]  # past several of the reader's buffers
TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, np.asarray(array), version)
    return file.getvalue()


def text(samples, newline="\n"):
    return "".join(f"{sample:g}{newline}" for sample in samples).encode()


@pytest.mark.parametrize("order", "<>")
def test_npy_types(gpuchunk, given, order):
    noise = np.random.default_rng(1).integers(0, 120, 2000)
    expected = gpuchunk.ends("-", data=text(noise))
    assert 100 < len(expected) < 1900
    for dtype in TYPES:
        assert given(gpuchunk.ends, npy(noise.astype(order + dtype))) == expected, dtype


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions(gpuchunk, given, spikes, version):
    assert given(gpuchunk.ends, npy(spikes(ENDS), version)) == ENDS


def test_long_inputs(gpuchunk, given, spikes):
    samples = spikes(LONG_ENDS, "f4")
    assert given(gpuchunk.ends, npy(samples)) == LONG_ENDS
    assert given(gpuchunk.ends, npy(samples.astype(">f4"))) == LONG_ENDS
    assert given(gpuchunk.ends, samples.tobytes(), "--dtype", "f32") == LONG_ENDS
    assert given(gpuchunk.ends, text(samples.tolist(), "\r\n")) == LONG_ENDS


@pytest.mark.parametrize("order", "CF")
def test_npy_columns(gpuchunk, given, spikes, order):
    ends = [[5 + column, 150_000 * (column + 1), 600_001] for column in range(3)]
    for dtype in "u1", ">i2", "<f4", ">f8":
        data = npy(np.stack([spikes(each) for each in ends], 1).astype(dtype, order))
        assert given(gpuchunk.channels, data, "--column", "3,1") == {"3": ends[2], "1": ends[0]}
    assert given(gpuchunk.ends, data, "--column", 2) == ends[1]
    assert [*given(gpuchunk.channels, data, "--column", "all").values()] == ends
    assert "no column '4', only 1, 2, 3" in given(gpuchunk.refusal, data, "window", "--column", 4)
    assert "cut off" in given(gpuchunk.refusal, data[:999], "window", "--column", 1)


def test_npy_shapes(gpuchunk, given, spikes):
    assert given(gpuchunk.ends, npy(spikes(ENDS)[:, None])) == ENDS
    assert given(gpuchunk.channels, npy(np.zeros((0, 2))), "--column", "all") == {"1": [], "2": []}
    wide = npy(np.zeros((2, 200_000)))
    assert given(gpuchunk.ends, wide, "--column", 200_000) == [2]
    assert "transposed" in given(gpuchunk.refusal, wide, "window", "--column", "all")
    assert "are for text" in given(gpuchunk.refusal, wide, "window", "--time", 1)


def test_empty_inputs(gpuchunk, given):
    assert given(gpuchunk.ends, b"") == []
    assert "no rows" in given(gpuchunk.refusal, b"", "window", "--column", "a")
    assert given(gpuchunk.ends, b"", "--dtype", "i16") == []
    assert given(gpuchunk.ends, npy(np.zeros(0))) == []


def test_text_as_people_write_it(gpuchunk, given, spikes):
    clean = text(spikes(ENDS))
    for data in [
        clean[:-1],
        b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n") + b"\r\n \n",
        clean.replace(b"100", b" +1.0e2\t"),
        b"nan\n-inf\nNaN\n" + clean[6:],
    ]:
        assert given(gpuchunk.ends, data) == ENDS


def test_standard_input_is_read_from_its_position(gpuchunk, spikes, tmp_path):
    path = tmp_path / "input"
    path.write_bytes(b"title" + spikes(ENDS).tobytes())
    with path.open("rb", buffering=0) as file:
        file.seek(5)
        assert gpuchunk.ends("--dtype", "f64", "-", stdin=file) == ENDS


REFUSALS = {
    "line 3 is not a number: '4,5'": b"1\n2\n4,5\n",
    "line 1 is not a number: 'depth'": b"depth\r\n",
    "line 1 is too large": b"1e999\n",
    "line 1 is too long": b"1" * 2_000_000,
    "--dtype": np.arange(100, dtype="f4").tobytes(),
    "UTF-16": "1\n2\n".encode("utf-16"),
    "iconv": "1\n2\n".encode("utf-16-le"),
    "bzcat": bz2.compress(b"1\n2\n"),
    "xzcat": lzma.compress(b"1\n2\n"),
    "zstdcat": b"\x28\xb5\x2f\xfd" + bytes(20),
    "spreadsheet (.xlsx": b"PK\x03\x04" + bytes(20),
    "spreadsheet (.xls)": b"\xd0\xcf\x11\xe0" + bytes(20),
    "Parquet": b"PAR1\x15" + bytes(20),
    "JSON": b'{"a": 1, "b": 2}',
    "gzip": gzip.compress(b"1\n2\n"),
    "shape is (2, 3)": npy(np.zeros((2, 3))),
    "shape is (2, 3, 4)": npy(np.zeros((2, 3, 4))),
    "no columns": npy(np.zeros((2, 0))),
    "shape is ()": npy(1.0),
    "complex": npy([1j]),
    "booleans": npy([True]),
    "strings": npy(["a"]),
    "objects": npy([None]),
    "dates": npy(np.zeros(1, "datetime64[s]")),
    "records": npy(np.zeros(1, "f4,i4")),
    "it has 792 of the array's 800 bytes": npy(np.zeros(100))[:-8],
    "cut off inside": npy(np.zeros(100))[:50],
    "more data follows": npy(np.zeros(100)) * 2,
    "version 9": b"\x93NUMPY\x09" + npy([1])[7:],
    "damaged": npy([1]).replace(b"shape", b"shade"),
}


@pytest.mark.parametrize("words", REFUSALS)
def test_refusals(gpuchunk, given, words):
    assert words in given(gpuchunk.refusal, REFUSALS[words], "window")


def test_a_dtype_must_fit(gpuchunk, given):
    assert "not a multiple of 4" in given(gpuchunk.refusal, bytes(7), "window", "--dtype", "f32")
    assert "file of f64" in given(gpuchunk.refusal, npy([1.0]), "window", "--dtype", "f32")
    assert "this is text" in given(gpuchunk.refusal, b"1.5\n" * 9, "window", "--dtype", "f32")
    wave = b"RIFF\x24\0\0\0WAVEfmt " + bytes(40)
    assert "WAV" in given(gpuchunk.refusal, wave, "window", "--dtype", "i16")
    assert "zcat" in given(gpuchunk.refusal, gzip.compress(bytes(8)), "window", "--dtype", "u8")
    assert "bzcat" in given(gpuchunk.refusal, bz2.compress(bytes(8), 1), "window", "--dtype", "u8")


def test_unreadable_files(gpuchunk, tmp_path):
    assert "absent: No such file" in gpuchunk.refusal("window", tmp_path / "absent")
    assert "Is a directory" in gpuchunk.refusal("window", tmp_path)


@pytest.mark.parametrize(
    "data", [b"[1, 2, 3]", b"[1.5 nan 3. ]\n", b"[[1,2],[3,4]]", b"[\n  1,\n  2\n]", b"[1, 2,\n3]"]
)
def test_a_list_in_brackets_is_refused(gpuchunk, data):
    assert "list in brackets" in gpuchunk.refusal("window", "-", data=data)


@pytest.mark.parametrize("data", [b"[0.5] 1\n[0.7] 2\n", b"[12:30],1\n[12:31],2\n", b"[-]\n1\n2\n"])
def test_other_brackets_are_text(gpuchunk, data):
    assert gpuchunk.ends("-", data=data) == [2]


def test_a_series_in_one_row_gets_advice(gpuchunk):
    assert "a number on each line" in gpuchunk.refusal("window", "-", data=b"1 2 3 4\n")
