"""Input with no known end."""

import numpy as np
import pytest

from support.oracle import series, window_ends


@pytest.mark.parametrize("window", [2, 32, 300])
def test_a_cut_comes_as_soon_as_it_is_final(connect, address, device, window):
    wire = connect(address)
    job = wire.start(more=True, device=device, params={"window": window})
    # The spike's window, and one more sample to show that the input does not end with it.
    stretch = np.zeros(10 + window + 1, "f4")
    stretch[10] = 100
    expected = []
    for start in range(0, 5 * len(stretch), len(stretch)):
        wire.write(job, stretch, more=True)
        expected.append(start + 11)
        wire.read_until(lambda: wire.replies[job].count >= len(expected))
        assert wire.replies[job].ends_so_far() == expected
    wire.write(job)
    assert wire.finish(job).ends() == [*expected, 5 * len(stretch)]


def test_streams_interleave_on_one_connection(wire):
    inputs = {wire.start(more=True): series(60_000, seed) for seed in range(8)}
    for start in range(0, 60_000, 1500):
        for job, samples in inputs.items():
            wire.write(job, samples[start : start + 1500], more=True)
    for job, samples in inputs.items():
        wire.write(job)
        assert wire.finish(job).ends() == window_ends(samples)


def test_a_stream_that_ends_inside_a_sample_fails(wire):
    job = wire.start(bytes(6), more=True)
    wire.write(job, bytes(3))
    wire.finish(job).assert_failed("bad_input", "multiple")


def test_writes_to_an_ended_job_are_dropped(wire):
    job = wire.start(more=True, method="widow")
    wire.write(job, bytes(1 << 20), more=True)
    wire.write(job)
    wire.sync()
    wire.finish(job).assert_failed("unknown_method")


def test_a_faulty_write_fails_its_job(wire):
    job = wire.start(more=True)
    wire.send({"op": "write", "id": job, "size": 4}, bytes(4))
    wire.finish(job).assert_failed("malformed", "'size'")
