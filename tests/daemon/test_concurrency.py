"""Many clients, and many requests from each."""

from concurrent.futures import ThreadPoolExecutor

from support.loads import start_endless
from support.oracle import series, window_ends


def test_many_clients_each_get_their_own_cuts(daemon, connect, device):
    def client(seed, wire):
        params = {"window": 2 + seed % 5}
        inputs = [series(count + seed, seed) for count in (50, 3000, 200_000, 3000)]
        jobs = [wire.start(samples, params=params, device=device) for samples in inputs]
        for job, samples in zip(jobs, inputs, strict=True):
            assert wire.finish(job).ends() == window_ends(samples, **params)

    wires = [connect(address) for address in [daemon.local, daemon.tcp] * 24]
    with ThreadPoolExecutor(len(wires)) as pool:
        list(pool.map(client, range(len(wires)), wires))


def test_a_thousand_pipelined_jobs(connect, address, device):
    wire = connect(address)
    inputs = [series(seed * 7 % 3000, seed) for seed in range(1000)]
    jobs = [wire.start(samples, device=device, params={"window": 4}) for samples in inputs]
    for job, samples in zip(jobs, inputs, strict=True):
        assert wire.finish(job).ends() == window_ends(samples, 4)


def test_an_id_is_free_again_after_done(wire):
    for length in (100_000, 3, 100_000):
        assert wire.run(bytes(4 * length), id=2**64 - 1).ends() == [length]


def test_a_huge_job_blocks_no_small_one(daemon, connect, wire):
    job = start_endless(wire)
    samples = series(300_000)
    for each in (wire, connect(daemon.tcp)):
        assert each.run(samples, device="cpu").ends() == window_ends(samples)
    wire.cancel(job)
    wire.finish(job).assert_failed("cancelled")
