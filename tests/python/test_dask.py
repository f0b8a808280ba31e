"""The cluster's result is one daemon's."""

import dask.array as da
import numpy as np
import pytest
from distributed import Client as Scheduler
from distributed import LocalCluster

import gpuchunk
import gpuchunk.dask
from support.oracle import noise, window_ends


@pytest.fixture(scope="module")
def scheduler(shared_daemon):
    with (
        pytest.MonkeyPatch.context() as patch,
        LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address=None,
            env={"GPUCHUNK_ADDRESS": shared_daemon.local},
        ) as cluster,
        Scheduler(cluster, set_as_default=False) as scheduler,
    ):
        patch.setenv("GPUCHUNK_ADDRESS", shared_daemon.local)
        yield scheduler


def eventful(random, length):
    """Steps, changes of spread, spikes and gaps of about the length that makes a chunk."""
    part = np.cumsum(random.random(length) < 0.02)
    x = random.normal(0, 2, length)[part] + random.normal(size=length) * (1 + part % 3)
    x[random.random(length) < 0.01] = 100
    for start in random.integers(0, length, length // 200):
        x[start : start + random.integers(1, 12)] = np.nan
    return x


def blocks_at_random(random, length, count):
    return tuple(np.diff([0, *np.sort(random.integers(0, length + 1, count - 1)), length]).tolist())


@pytest.mark.parametrize("blocks", [20_000, 7001, 250, (0, 1, 1, 0, 19_990, 3, 5, 0)])
def test_a_long_array(scheduler, client, blocks):
    x = eventful(np.random.default_rng(0), 20_000)
    lazy = da.from_array(x, (blocks,))
    for method in ("window", "shift"):
        chunks = scheduler.compute(getattr(gpuchunk.dask, method)(lazy)).result()
        assert len(chunks) > 100
        assert chunks.ends.tolist() == client.run(method, x).ends.tolist()


@pytest.mark.usefixtures("scheduler")
@pytest.mark.parametrize("seed", range(12))
def test_any_blocks_and_parameters(client, seed):
    """Low thresholds and tiny blocks put a close call beside every edge."""
    random = np.random.default_rng(seed)
    x = eventful(random, 1500)
    lazy = da.from_array(x, (blocks_at_random(random, len(x), 100),))
    options = {"threshold": [0.1, 1, 10][seed % 3], "max_window": 4 << seed % 4}
    options["min_window"] = options["max_window"] if seed < 8 else 4
    chunks = gpuchunk.dask.shift(lazy, **options).compute(scheduler="sync")
    assert chunks.ends.tolist() == client.shift(x, **options).ends.tolist()
    width = [1, 2, 7, 100][seed % 4]
    chunks = gpuchunk.dask.window(lazy, window=width).compute(scheduler="sync")
    assert chunks.ends.tolist() == window_ends(x, width)


@pytest.mark.parametrize("length", [0, 1, 33, 34, 60])
def test_blocks_of_one_sample(scheduler, length):
    x = noise(length)
    chunks = scheduler.compute(gpuchunk.dask.window(da.from_array(x, 1))).result()
    assert chunks.ends.tolist() == window_ends(x)


def test_blocks_shorter_than_the_window_share_their_margins(scheduler):
    x = noise(3000)
    chunks = gpuchunk.dask.window(da.from_array(x, 10), window=1000)
    assert len(chunks.dask) < 5 * 300
    assert scheduler.compute(chunks).result().ends.tolist() == window_ends(x, 1000)


def test_blocks_that_are_not_of_their_stated_size(scheduler):
    lazy = da.arange(1000, chunks=500).map_blocks(np.diff, dtype=int)
    with pytest.raises(gpuchunk.BadInputError, match="499 elements, not 500"):
        scheduler.compute(gpuchunk.dask.window(lazy)).result()


def test_masked_blocks(scheduler):
    lazy = da.ma.masked_equal(da.from_array(np.repeat([1, -99, 1], [50, 20, 50]), 60), -99)
    chunks = gpuchunk.dask.shift(lazy, threshold=9e5)
    assert scheduler.compute(chunks).result().ends.tolist() == [50, 70, 120]


def test_many_files(scheduler, client, tmp_path):
    paths = [tmp_path / str(number) for number in range(30)]
    for number, path in enumerate(paths):
        path.write_bytes(np.random.default_rng(number).bytes(10_000 * number))
    results = scheduler.compute(gpuchunk.dask.files("xet", paths)).result()
    assert [one.file_hash for one in results] == [client.xet(path).file_hash for path in paths]
    with pytest.raises(gpuchunk.BadInputError, match="dtype="):
        scheduler.compute(gpuchunk.dask.files("shift", paths[1:2])).result()


def test_what_is_refused_before_any_work():
    x = da.ones(100, chunks=10)
    for name in ("min", "max", "stats"):
        with pytest.raises(gpuchunk.BadParameterError, match=f"{name} would span blocks"):
            gpuchunk.dask.shift(x, **{name: True if name == "stats" else 5})
    with pytest.raises(gpuchunk.BadParameterError, match="from 1 to 65536"):
        gpuchunk.dask.window(x, window=0)
    for bad, message in [
        (x[x > 0], "compute_chunk_sizes"),
        (x[:, None], "one-dim"),
        (x * 1j, "com"),
        (np.ones(5), "give a dask array"),
    ]:
        with pytest.raises(gpuchunk.BadInputError, match=message):
            gpuchunk.dask.window(bad)
