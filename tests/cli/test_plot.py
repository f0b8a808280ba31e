"""--plot: pictures are parsed, and their shapes measured against the input."""

import csv
import io
import os
import re
from xml.etree import ElementTree

import numpy as np
import pytest

NUMBER = r"-?[\d.]+"
TOLERANCE = 0.06  # coordinates have one decimal


class Picture:
    def __init__(self, path):
        self.root = ElementTree.parse(path).getroot()
        self.texts = ["".join(text.itertext()) for text in self.root.findall("{*}text")]
        assert not re.search("nan|inf", "".join(each.get("d", "") for each in self.root))
        self.left, _, self.width = self.shapes("axis")[0]

    def shapes(self, kind):
        paths = self.root.findall(f"{{*}}path[@class='{kind}']")
        return [np.array(re.findall(NUMBER, path.get("d")), float) for path in paths]

    def x(self, positions, length):
        return pytest.approx(self.left + self.width * np.array(positions) / length, abs=TOLERANCE)

    def y(self, values):
        """Going by the labels of the only panel's grid."""
        lines = [line[1] for line in self.shapes("grid")]
        labels = [float(text) for text in self.texts[1 : 1 + len(lines)]]
        scale = np.polyfit(labels, lines, 1)
        return pytest.approx(np.polyval(scale, values), abs=3 * TOLERANCE)

    def cuts(self):
        return [shape[::3] for shape in self.shapes("cuts")]


@pytest.fixture
def draw(gpuchunk, tmp_path):
    def run(*arguments, **options):
        results = gpuchunk.results(*arguments, "--plot", tmp_path / "a.svg", **options)
        return results, Picture(tmp_path / "a.svg")

    return run


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("dtype", ["f8", "f2", ">i4", "u1"])
def test_each_sample_and_cut_is_in_its_place(given, draw, spikes, dtype):
    samples = spikes([100, 350, 500], dtype)
    _, picture = given(draw, saved(samples), "window", "--summary")
    [line] = picture.shapes("line")
    assert line[::2] == picture.x(np.arange(500) + 0.5, 500)
    assert line[1::2] == picture.y(samples)
    assert picture.cuts()[0] == picture.x([100, 350], 500)
    assert "3 chunks in 500 samples" in picture.texts


def test_a_long_series_keeps_its_extremes_and_its_holes(given, draw):
    samples = np.random.default_rng(1).normal(size=(1200, 512)).astype("f4")
    samples[300:400] = np.nan
    samples[700, 5], samples[800, 77] = 30, np.inf
    [result], picture = given(draw, saved(samples.ravel()), "window", "--summary")
    samples[800, 77] = np.nan
    parts = [samples[:300], samples[400:]]
    for part, line, band in zip(parts, *map(picture.shapes, ["line", "range"]), strict=True):
        assert line[1::2] == picture.y(np.nanmean(part, 1))
        assert band[1::2] == picture.y([*np.nanmax(part, 1), *np.nanmin(part, 1)[::-1]])
    assert picture.shapes("missing")[0][::5] == picture.x([300, 800], 1200)
    assert f"{result['chunk_count']:,} chunks in 614,400 samples, 51,201 missing" in picture.texts


def test_dense_cuts_become_bars(draw):
    samples = np.random.default_rng(2).normal(size=1 << 16)
    samples[20_000:30_000] = 0
    [result], picture = draw("window", "-", data=saved(samples))
    counts = np.bincount([(chunk["end"] - 1) // 256 for chunk in result["chunks"][:-1]])
    bars = picture.shapes("density")[0].reshape(-1, 5)
    assert not picture.cuts()
    assert bars[:, 0] == picture.x(np.flatnonzero(counts), 256)
    heights = np.maximum(18 * counts[counts > 0] / counts.max(), 1.5)
    assert -bars[:, 2] == pytest.approx(heights, abs=TOLERANCE)
    assert any(f"up to {counts.max()} cuts per 256" in text for text in picture.texts)


def test_channels_share_rows_and_times(given, draw):
    rows = [f"t{i},{i % 7},{'' if i % 3 else i},\n" for i in range(200_000)]
    data = ("when,a,b,c\n" + "".join(rows)).encode()
    options = ["shift", "--min", 20_000, "--max", 20_000, "--column", "b,a,c", "--time", "when"]
    results, picture = given(draw, data, *options)
    for result, cuts in zip(results, picture.cuts(), strict=True):
        assert cuts == picture.x([chunk["end"] for chunk in result["chunks"][:-1]], 200_000)
    assert [chunk["start_time"] for chunk in results[0]["chunks"]][:2] == ["t0", "t60000"]
    ticks = [tick.text for tick in picture.root.findall("{*}text[@class='tick']")]
    assert ticks == ["t0", "t50000", "t100000", "t150000"] * 3
    assert "b: 4 chunks in 200,000 rows" in picture.texts
    ramp = picture.shapes("line")[0]
    assert np.corrcoef(ramp[::2], ramp[1::2])[0, 1] < -0.9999
    assert ramp[-2] > picture.left + picture.width - 1


@pytest.mark.parametrize("order", "CF")
def test_the_columns_of_an_array(given, draw, spikes, order):
    array = np.array(np.stack([spikes([100, 300]), spikes([200, 300])], 1), order=order)
    _, picture = given(draw, saved(array), "window", "--column", "all")
    assert [line[1::2].argmin() for line in picture.shapes("line")] == [99, 199]
    assert np.concatenate(picture.cuts()) == picture.x([100, 200], 300)


@pytest.mark.parametrize(
    "samples",
    [[], [0], [5] * 9, [np.nan] * 9, [1.7e308, -1.7e308] * 20_000, [5e-324, 0], [1e15, 1e15 + 1]],
    ids=range(7),
)
def test_odd_series_stay_on_the_page(draw, samples):
    _, picture = draw("window", "-", data=saved(np.array(samples, float)))
    shapes = [shape for kind in ["line", "dots", "range"] for shape in picture.shapes(kind)]
    assert bool(shapes) == np.isfinite(samples).any()
    for shape in shapes:
        assert ((shape >= 0) & (shape < 960)).all()
    labels = picture.texts[1 : 1 + len(picture.shapes("grid"))]
    assert len(set(labels)) == len(labels) >= 2


def test_budget_shows_weights_and_how_full_chunks_are(draw):
    weights = np.random.default_rng(3).integers(0, 50, 3000)
    [result], picture = draw("budget", "--budget", 1000, "-", data=saved(weights))
    offsets = saved(np.cumsum([1 << 60, *weights]))
    _, of_offsets = draw("budget", "--budget", 1000, "--offsets", "-", data=offsets)
    assert ElementTree.tostring(of_offsets.root) == ElementTree.tostring(picture.root)
    bottom, limit = picture.shapes("axis")[-1][1], picture.shapes("limit")[0][1]
    shown = 1000 * (bottom - picture.shapes("line")[1][1::2]) / (bottom - limit)
    assert shown == pytest.approx([chunk["weight"] for chunk in result["chunks"]], abs=1)


def test_bytes_show_the_spread_of_sizes(draw, tmp_path):
    (tmp_path / "in").mkdir()
    for size in [0, 5000, 70_000, 600_000]:
        (tmp_path / "in" / str(size)).write_bytes(np.random.default_rng(size).bytes(size))
    results, picture = draw("fastcdc", "--min", 256, "--avg", 1024, "--max", 2048, tmp_path / "in")
    sizes = [chunk["end"] - chunk["start"] for result in results for chunk in result["chunks"]]
    counts = np.bincount((np.array(sizes) - 1) // 32)
    bars = picture.shapes("sizes")[0].reshape(-1, 5)
    assert bars[:, 0] == picture.x(np.flatnonzero(counts), 64)
    assert bars[:, 1] + bars[:, 2] == picture.y(counts[counts > 0])


def test_too_many_columns(gpuchunk, tmp_path):
    options = ["window", "--column", "all", "--plot", tmp_path / "a.svg", "-"]
    assert "at most 64" in gpuchunk.refusal(*options, data=saved(np.zeros((9, 65))), status=2)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (b"<b>&amp;'\",]]>", "<b>&amp;'\",]]>"),
        (b"a\t\nb", r"a\x09\x0ab"),
        (b"a\xff\xed\xa0\x80\xc3", r"a\xff\xed\xa0\x80\xc3"),
        ("a\uffff\x85\\".encode(), r"a\xef\xbf\xbf\xc2\x85\\"),
        ("µ流量🙂".encode(), "µ流量🙂"),
    ],
)
def test_names_labels_and_times_stay_text(gpuchunk, draw, tmp_path, text, shown):
    name = os.fsdecode(text)
    cell = b'"' + text.replace(b'"', b'""') + b'"'
    (tmp_path / name).write_bytes(b"t,%s\n%s,1\n" % (cell, cell))
    options = ["window", "--header", 1, "--time", "t", "--column", "all", name]
    [result], picture = draw(*options, cwd=tmp_path)
    assert result["channel"] == result["chunks"][0]["start_time"] == name
    assert {f"{shown}, by window", shown, f"{shown}: 1 chunk in 1 sample"} <= set(picture.texts)
    # A table that holds these would be refused as binary.
    os.link(tmp_path / name, tmp_path / f"\x01\x1b{name}")
    [result], picture = draw("xet", f"\x01\x1b{name}", cwd=tmp_path)
    assert (result["file"], picture.texts[0]) == (f"\x01\x1b{name}", rf"\x01\x1b{shown}, by xet")

    def row_of(*arguments):
        out = gpuchunk.run(*arguments, "--format", "csv", cwd=tmp_path)[0]
        [row] = csv.DictReader(io.StringIO(out, newline=""))
        return row

    row = row_of(*options)
    assert row["channel"] == row["end_time"] == row_of("xet", name)["file"] == name


def test_long_labels_lose_their_middle(draw):
    data = ("é" * 100 + "z\n1\n").encode()
    _, picture = draw("window", "--column", 1, "-", data=data)
    assert any(re.fullmatch("é{21}…é{21}z: .*", text) for text in picture.texts)


def test_cuts_show_through_the_band(draw):
    picture = draw("window", "--dtype", "u8", "--min", 1000, "-", data=b"\0\xff" * 5000)[1]
    assert picture.shapes("range")
    assert re.search(r"\.range\{[^}]*fill-opacity:\.4", picture.root.findtext("{*}style"))
