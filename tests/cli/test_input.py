"""Each form of file gives the same cuts, or a refusal that says why."""

import gzip
import io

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


@pytest.fixture(params=["file", "pipe", "tcp"])
def given(request, gpuchunk, tmp_path):
    """Passes bytes to one of the Command's methods, by each route."""

    def call(method, data, *arguments):
        if request.param == "pipe":
            return method(*arguments, "-", data=data)
        path = tmp_path / "input"
        path.write_bytes(data)
        return method(*arguments, *(["--connect", gpuchunk.tcp] * (request.param == "tcp")), path)

    return call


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


def test_empty_inputs(gpuchunk, given):
    assert given(gpuchunk.ends, b"") == []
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
    "line 1 is not a number: 'depth'": b"depth\r\n1\r\n",
    "line 1 holds a bare carriage return": b"1\r2\r3\r",
    "line 2 is blank": b"1\n\n2\n",
    "line 1 is too large": b"1e999\n",
    "line 1 is too long": b"1" * 2_000_000,
    "--dtype": np.arange(100, dtype="f4").tobytes(),
    "UTF-16": "1\n2\n".encode("utf-16"),
    "gzip": gzip.compress(b"1\n2\n"),
    "shape is (2, 3)": npy(np.zeros((2, 3))),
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


def test_unreadable_files(gpuchunk, tmp_path):
    assert "absent: No such file" in gpuchunk.refusal("window", tmp_path / "absent")
    assert "Is a directory" in gpuchunk.refusal("window", tmp_path)
