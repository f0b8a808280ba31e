"""`gpuchunk budget` and `gpuchunk plan graph`."""

import numpy as np
import pytest

CSV = ["budget", "--format", "csv", "--budget", 10]


def test_weights_offsets_and_flags(gpuchunk, tmp_path):
    np.save(tmp_path / "rows.npy", np.array([5, 9, 15, 15, 40, 40, 43], "i4"))
    np.save(tmp_path / "on.npy", np.array([1, 0, 1, 0, 0, 1], bool))
    alone = gpuchunk.run(*CSV, "--oversize", "alone", "-", data=b"4\n6\n0\n25\n0\n3\n")[0]
    assert alone == "start,end,weight\n0,3,10\n3,4,25\n4,6,3\n"
    flagged = [*CSV, "--offsets", "--active", tmp_path / "on.npy", tmp_path / "rows.npy"]
    for route in [], ["--connect", gpuchunk.tcp]:
        out = gpuchunk.run(*flagged, *route, "--oversize", "alone")[0]
        assert out == "start,end,weight,active\n0,3,10,2\n3,4,25,0\n4,6,3,1\n"
        assert gpuchunk.run(*flagged, *route, "--pack-active")[0].endswith("\n0,6,7,3\n")
    assert "item 3 weighs 25, more than the budget of 10" in gpuchunk.refusal(*flagged)


def test_flags_that_span_frames(gpuchunk, tmp_path):
    np.save(tmp_path / "ones.npy", np.ones(9_000_000, "u1"))
    np.save(tmp_path / "on.npy", np.arange(9_000_000) % 3 == 0)
    arguments = ["--budget", 3_000_000, "--active", tmp_path / "on.npy", tmp_path / "ones.npy"]
    chunks = gpuchunk.json("budget", *arguments, "--connect", gpuchunk.tcp)["chunks"]
    assert [chunk["active"] for chunk in chunks] == [1_000_000] * 3


def test_refusals(gpuchunk, tmp_path):
    assert "'budget' is required" in gpuchunk.refusal("budget", "-", status=2)
    assert "needs the active flags" in gpuchunk.refusal(*CSV, "--pack-active", "-", status=2)
    assert "item 1 has a negative weight, -2" in gpuchunk.refusal(*CSV, "-", data=b"1\n-2\n")
    for flags, words in ("1\n", "1 active flags for"), ("1\n256\n", "item 1 is not 0 or 1"):
        (tmp_path / "on").write_text(flags)
        assert words in gpuchunk.refusal(*CSV, "--active", tmp_path / "on", "-", data=b"1\n2\n")


@pytest.mark.parametrize(
    ("edges", "more", "resident"),
    [
        (900_000, [], 900_000),
        (900_001, [], 851_968),
        (3_600_000, [], 598_016),
        (9_000_000, [], 0),
        (9_000_001, [], 446_464),
        (3_600_000, ["--share", 0.25], 221_184),
    ],
)
def test_plan_graph(gpuchunk, edges, more, resident):
    graph = ["--vertices", 50_000, "--edge-count", edges, "--free", 4_000_000]
    plan = gpuchunk.json("plan", "graph", *graph, *more)
    assert (plan["capacity"], plan["fits"]) == (900_000, edges == 900_000)
    assert (plan["resident"], plan["budget"]) == (resident, 900_000 - resident)


def test_plan_graph_refusals(gpuchunk):
    graph = ["plan", "graph", "--vertices", 1000, "--edge-count", 5]
    assert "do not fit in 7999 bytes" in gpuchunk.refusal(*graph, "--free", 7999)
    assert "--free" in gpuchunk.refusal(*graph, "--device", 31)
    assert "--share" in gpuchunk.refusal(*graph, "--share", 1, status=2)
    assert "--vertices" in gpuchunk.refusal("plan", "graph", status=2)


def test_numpy_text_holds_whole_numbers(gpuchunk, tmp_path):
    np.savetxt(tmp_path / "a.txt", [1, 2, 0, 123456789012])
    result = gpuchunk.json("budget", "--budget", 3, "--oversize", "alone", tmp_path / "a.txt")
    assert [chunk["weight"] for chunk in result["chunks"]] == [3, 123456789012]
