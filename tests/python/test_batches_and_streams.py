from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import gpuchunk
from support.daemon import wait_until
from support.oracle import series, window_ends

DATA = np.random.default_rng(0).bytes(3_000_000)


def ends_of(batch):
    return [chunks.ends.tolist() for chunks in batch]


@pytest.mark.parametrize("sizes", [[300, 0, 1, 2000], [100] * 1000, [9, 400_000, 50, 200_000]])
def test_forms_of_a_batch(any_client, sizes):
    whole = series(sum(sizes))
    items = np.split(whole, np.cumsum(sizes)[:-1])
    expected = [window_ends(item, 8) for item in items]
    assert ends_of(any_client.batch("window", items, window=8)) == expected
    assert ends_of(any_client.batch("window", whole, sizes=sizes, window=8)) == expected
    swapped = (np.repeat(item, 2).astype(">f4")[::2] for item in items)
    assert ends_of(any_client.batch("window", swapped, window=8)) == expected


def test_an_empty_item_has_any_type(client):
    assert ends_of(client.batch("window", [[], [1.5, 2.5], range(0)])) == [[], [2], []]


def test_one_series_is_no_batch(client):
    with pytest.raises(gpuchunk.BadInputError, match="one input with sizes="):
        client.batch("xet", np.zeros(50, "u1"))
    assert len(client.batch("xet", pd.Series([b"a", b"b"]))) == 2


def test_rows_are_items(client):
    table = series(6000).reshape(2000, 3)
    batch = client.batch("window", table.T, stats=True)
    assert ends_of(batch) == [window_ends(column) for column in table.T]
    assert batch[-1].max.max() == table[:, 2].max()
    assert ends_of(batch[1:]) == ends_of(batch)[1:]
    assert (batch.counts.sum(), batch.errors) == (len(batch.ends), {})


def test_a_batch_of_files_and_bytes(any_client, tmp_path):
    contents = [DATA[:700_000], b"", DATA[5:90], DATA]
    for number, content in enumerate(contents):
        (tmp_path / str(number)).write_bytes(content)
    batch = any_client.batch("xet", [*sorted(tmp_path.iterdir()), b"plain"])
    for chunks, content in zip(batch, [*contents, b"plain"], strict=True):
        alone = any_client.xet(content)
        assert (chunks.file_hash, chunks.hex_digests()) == (alone.file_hash, alone.hex_digests())


def test_items_fail_one_by_one(client):
    batch = client.batch("budget", [[1, 2, 3], [1, -2], [3]], budget=3, active=[1, 1, 0, 1, 1, 1])
    assert list(batch.errors) == [1]
    assert (batch[0].active.tolist(), batch[2].weight.tolist()) == ([2, 0], [3])
    with pytest.raises(gpuchunk.BadInputError, match="negative"):
        batch[1]


@pytest.mark.parametrize(
    ("items", "sizes", "message"),
    [
        (np.ones(10), [5, 6], "do not add up"),
        (np.ones(10), [5, 4], "do not add up"),
        (np.ones(10), [2**61, 10], "do not add up"),
        (np.ones(10), [11, -1], "list of lengths"),
        (np.ones(10), [5.0, 5.0], "list of lengths"),
        ([np.ones(3), np.ones(3, "f4")], None, "item 1 holds float32, but item 0 holds float64"),
        ([], None, "at least one"),
        (np.ones((0, 4)), None, "batch"),
        ("one.npy", None, "a list of inputs"),
        (memoryview(np.ones(3)), None, "a list of inputs"),
        (pd.DataFrame({"a": [1.0]}), None, "its columns"),
    ],
)
def test_bad_batches(client, items, sizes, message):
    with pytest.raises(ValueError, match=message):
        client.batch("window", items, sizes)


def test_a_stream_gives_chunks_before_it_ends(any_client):
    x = series(300_000)
    taken = []

    def take():
        if chunks := stream.take():
            taken.append(chunks)
        return taken

    with any_client.stream("window", dtype="float32", stats=True) as stream:
        assert stream.take() is None
        stream.write(x[:100_000])
        wait_until(take)
        raw = x[100_000:200_000].tobytes()
        for piece in (raw[:3], raw[3:], x[:0], x[200_000:].astype(">f4")):
            stream.write(piece)
            take()
        taken.append(stream.finish())
    ends = window_ends(x)
    assert [pair for chunks in taken for pair in chunks] == list(
        zip([0, *ends], ends, strict=False)
    )
    assert np.concatenate([chunks.max for chunks in taken]).max() == x.max()


def test_the_file_hash_comes_last(client):
    with client.stream("xet") as stream:
        stream.write(DATA)
        early = []
        wait_until(lambda: early.append(stream.take()) or early[-1])
        assert not hasattr(early[-1], "file_hash")
        assert stream.finish().file_hash == client.xet(DATA).file_hash


def test_one_thread_finishes_while_another_takes(client):
    def keep_taking(stream):
        taken = []
        with suppress(ValueError):
            while True:
                taken += stream.take() or []
        return taken

    whole = client.xet(DATA)
    with ThreadPoolExecutor() as pool:
        for _ in range(10):
            with client.stream("xet") as stream:
                taking = pool.submit(keep_taking, stream)
                stream.write(DATA)
                rest = stream.finish()
            assert [*taking.result(), *rest] == list(whole)
            assert rest.file_hash == whole.file_hash


def test_misused_streams(client):
    with pytest.raises(gpuchunk.BadParameterError, match="needs a dtype"):
        client.stream("shift")
    stream = client.stream("budget", dtype="int32", budget=5)
    with pytest.raises(gpuchunk.BadParameterError, match="holds float64, not int32"):
        stream.write(np.ones(3))
    stream.write(np.array([1, 9], "i4"))
    with pytest.raises(gpuchunk.BadInputError, match="item 1"):
        stream.finish()
    with pytest.raises(ValueError, match="closed"):
        stream.write(b"")


def test_leaving_a_stream_cancels_it(start_daemon):
    client = gpuchunk.Client(start_daemon().local)
    with client.stream("xet") as stream:
        stream.write(b"begun")
        assert client.status().jobs_active == 1
    wait_until(lambda: client.status().jobs_active == 0)
