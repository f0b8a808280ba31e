"""Many columns at once, empty cells, times, and the labels of their results."""

import csv
import io

import numpy as np

from support.oracle import window_ends


def table(rows):
    file = io.StringIO()
    csv.writer(file).writerows(rows)
    return file.getvalue().encode(errors="surrogateescape")


def test_channels_of_different_rates(gpuchunk, given):
    """It is long enough for the samples, the gaps and the times to reach the temporary file."""
    random = np.random.default_rng(3)
    count = 160_000
    samples = 100 * (random.random((3, count)) < 0.002)
    present = random.random((3, count)) < [[0.5], [1], [0.3]]
    times = [f"day {row}" for row in range(count)]
    cells = np.where(present, samples.astype(str), "").tolist()
    data = table([["time", "a", "b", "c"], *zip(times, *cells, strict=True)])

    results = given(gpuchunk.results, data, "window", "--column", "all", "--time", "TIME")
    assert [(each["channel"], each["length"]) for each in results] == [(c, count) for c in "abc"]
    for result, values, has_reading in zip(results, samples, present, strict=True):
        rows = [*np.flatnonzero(has_reading).tolist(), count]
        ends = window_ends(values[has_reading])
        assert result["chunks"] == [
            {
                "start": rows[start] if start else 0,
                "end": rows[end],
                "start_time": times[rows[start]],
                "end_time": times[rows[end - 1]],
            }
            for start, end in zip([0, *ends], ends, strict=False)
        ]


def test_formats(gpuchunk):
    def output(*options):
        arguments = ["budget", "--budget", 5, "--device", "cpu", "--column", "b,a,c", *options]
        return gpuchunk.run(*arguments, "-", data=b"t,a,b,c\nx,3,,\ny,2,4,\n,,,\nz,1,4,\n,,,\n")[0]

    assert output("--format", "csv", "--time", "t") == (
        "start,end,start_time,end_time,weight,channel\n"
        "0,3,y,y,4,b\n3,4,z,z,4,b\n0,3,x,y,5,a\n3,4,z,z,1,a\n"
    )
    assert output("--summary") == (
        "b: 2 chunks in 4 rows, by budget on cpu\n"
        "a: 2 chunks in 4 rows, by budget on cpu\n"
        "c: 0 chunks in 0 items, by budget on cpu\n"
    )
    assert output("--summary", "--format", "csv").splitlines()[:2] == [
        "method,channel,device,length,chunk_count",
        "budget,b,cpu,4,2",
    ]


def test_a_blank_line_in_one_column_is_an_empty_cell(gpuchunk):
    out = gpuchunk.run("window", "--max", 1, "--format", "csv", "-", data=b"1\n\n2\n\n")[0]
    assert out == "start,end\n0,2\n2,3\n"


def test_hundreds_of_channels(gpuchunk, spikes):
    ends = {f"c{column}": [column + 2, 400] for column in range(300)}
    data = table([ends, *np.stack([spikes(each, "u1") for each in ends.values()], 1).tolist()])
    assert gpuchunk.channels("--column", "all", "-", data=data) == ends


def test_labels_and_times_stay_text(gpuchunk):
    texts = ['say "hi", twice', "two\nlines", "back\\slash\tµ", "caf\udce9", "=1+1", "@x"]
    data = table([["t", *texts], *([text, *[1] * len(texts)] for text in [*texts, "-1.5"])])
    arguments = ["window", "--max", 1, "--column", "all", "--time", "t", "-"]

    results = gpuchunk.results(*arguments, data=data)
    assert [each["channel"] for each in results] == texts
    assert [chunk["end_time"] for chunk in results[0]["chunks"]] == [*texts, "-1.5"]

    out = gpuchunk.run(*arguments, "--format", "csv", data=data)[0]
    rows = [*csv.DictReader(io.StringIO(out))]
    guarded = [*texts[:4], "'=1+1", "'@x"]
    assert [row["channel"] for row in rows[::7]] == guarded
    assert [row["start_time"] for row in rows[:7]] == [*guarded, "-1.5"]

    assert "\ntwo\\x0alines: 7 chunks" in gpuchunk.run(*arguments, data=data)[0]


def test_each_label_is_its_own(gpuchunk):
    labels = gpuchunk.channels("--column", "ALL", "-", data=b",v,v\n1,2,3\n")
    assert [*labels] == ["1", "v", "v (3)"]


def test_a_failed_job_names_its_column(gpuchunk):
    arguments = ["budget", "--budget", 5, "--column", "all", "-"]
    assert "column 'b': item 0 weighs 9" in gpuchunk.run(*arguments, data=b"a,b\n1,9", status=1)[1]


def test_no_room_for_the_temporary_file(gpuchunk, tmp_path):
    arguments = ["window", "--column", "all", "-"]
    env = {**gpuchunk.env, "TMPDIR": str(tmp_path / "absent")}
    assert "TMPDIR" in gpuchunk.refusal(*arguments, data=b"a,b\n" + b"1,1\n" * 200_000, env=env)
