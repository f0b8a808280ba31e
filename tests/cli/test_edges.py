"""Edge lists, for `budget` and `plan graph`."""

import numpy as np
import pytest

SNAP = "# Directed graph\n# FromNodeId\tToNodeId\n4\t0\n0\t1\n4\t6\n0\t4\n1\t1\n"
BUDGET = ["budget", "--format", "csv", "--edges", "-"]


@pytest.mark.parametrize(
    "text",
    [
        SNAP,
        "\ufeff" + SNAP.replace("\n", "\r\n") + "\r\n",
        SNAP.replace("#", "%").replace("\t", "  ").replace("\n", " 0.5\n"),
        "id_1,id_2\n" + SNAP.replace("\t", ","),
        "node 1,node 2\n" + SNAP.replace("\t", ","),
        ",a,b\n0,4,0\n1,0,1\n2,4,6\n3,0,4\n4,1,1\n",
        ",0,1\n0,4,0\n1,0,1\n2,4,6\n3,0,4\n4,1,1\n",
        "0,1\n4,0\n4,6\n0,4\n1,1\n",
        "Id,Target,Source\n0,0,4\n1,1,0\n2,6,4\n3,4,0\n4,1,1\n",
        "4 0 {}\n0 1 {'weight': 3}\n4 6 {}\n0 4 {}\n1 1 {}\n",
        '"4"\t"0"\n"0"\t"1"\n"4"\t"6"\n"0"\t"4"\n"1"\t"1"\n',
    ],
)
def test_forms(gpuchunk, text):
    out = gpuchunk.run(*BUDGET, "--budget", 3, data=text.encode())[0]
    assert out == "start,end,edge_start,edge_end,weight\n0,4,0,3,3\n4,7,3,5,2\n"


@pytest.mark.parametrize("options", [[], ["--undirected"]])
def test_partitions_are_ranges_of_the_row_pointer(gpuchunk, given, options):
    edges = np.random.default_rng(4).integers(0, 500, (120_000, 2)) * 3001
    data = "".join(f"{a}\t{b}\n" for a, b in edges.tolist()).encode()
    sources = [edges[:, 0], *[edges[edges[:, 0] != edges[:, 1], 1]] * len(options)]
    pointer = np.cumsum([0, *np.bincount(np.concatenate(sources), minlength=edges.max() + 1)])

    start = 0
    for chunk in given(gpuchunk.json, data, "budget", "--budget", 9999, *options, "--edges")[
        "chunks"
    ]:
        end = np.searchsorted(pointer, pointer[start] + 9999, "right") - 1
        offsets = pointer[start], pointer[end]
        assert [*chunk.values()] == [start, end, *offsets, offsets[1] - offsets[0]]
        start = end
    assert start == edges.max() + 1


def test_plan_graph(gpuchunk):
    def plan(*arguments):
        return gpuchunk.json("plan", "graph", "--free", 80, *arguments, data=SNAP.encode())

    assert plan("--edges", "-") == plan("--vertices", 7, "--edge-count", 5)
    assert plan("--edges", "-", "--undirected") == plan("--vertices", 7, "--edge-count", 9)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0 1\na b\n", "line 2 does not begin with the ids of two vertices: 'a b'"),
        ("0 1\n2", "line 2 does not begin"),
        ("0 -1\n", "line 1 does not begin"),
        ("0 1\n1 2 3\n", "line 2 has more or fewer fields"),
        (f"0 {2**31}\n", "renumber"),
        ("0 1.8e+19\n", "renumber"),
        ("%%MatrixMarket matrix coordinate\n3 3 1\n1 2 5\n", "Matrix Market"),
        ("# nothing\n", "no edges"),
    ],
)
def test_refusals(gpuchunk, text, words):
    assert words in gpuchunk.refusal(*BUDGET, "--budget", 3, data=text.encode())


def test_wrong_options(gpuchunk):
    assert "--offsets" in gpuchunk.refusal(*BUDGET, "--budget", 3, "--offsets", status=2)
    assert "needs --edges" in gpuchunk.refusal("budget", "--undirected", "-", status=2)
    assert "--edges FILE" in gpuchunk.refusal("plan", "graph", "--edges", status=2)
