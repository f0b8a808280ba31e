"""Input that the daemon fetches through a ring. test_inputs.py has the usual cases."""

import pytest

from support.oracle import series, window_ends

RING_SIZE = 1 << 16
SAMPLES = series(100_000)


@pytest.fixture
def ring(wire, memfd):
    file = memfd(size=RING_SIZE)
    return file, wire.attach(file, RING_SIZE)


def start_fetching(wire, region):
    job = wire.start(ring=region, size=SAMPLES.nbytes)
    wire.read_until(lambda: len(wire.replies[job].of_op("fetch")) == 2)
    return job


def test_a_ring_outlives_its_detach(wire, ring):
    file, region = ring
    job = start_fetching(wire, region)
    wire.ask("detach", region=region).succeeded()
    wire.fill(job, file, SAMPLES)
    assert wire.finish(job).ends() == window_ends(SAMPLES)


def test_a_job_that_waits_for_its_client_can_be_cancelled(wire, ring):
    job = start_fetching(wire, ring[1])
    wire.cancel(job)
    wire.send({"op": "filled", "id": job, "count": 1})
    wire.finish(job).assert_failed("cancelled")


@pytest.mark.parametrize(
    ("header", "payload", "words"),
    [
        ({"op": "filled", "count": 3}, b"", "more than 'fetch'"),
        ({"op": "filled", "count": 1}, b"1234", "cannot also come inline"),
        ({"op": "write"}, b"1234", "expects no more"),
    ],
)
def test_a_wrong_answer_fails_the_job(wire, ring, header, payload, words):
    job = start_fetching(wire, ring[1])
    wire.send({**header, "id": job}, payload)
    wire.finish(job).assert_failed("malformed", words)


@pytest.mark.parametrize("count", [0, 1])
def test_only_a_ring_is_filled(wire, count):
    job = wire.start(b"1234", more=True)
    wire.send({"op": "filled", "id": job, "count": count})
    wire.finish(job).assert_failed("malformed", "with a ring")


def test_refusals(wire, ring):
    file, region = ring
    wire.run(ring=region + 99, size=4).assert_failed("bad_region", "no region")
    wire.run(ring=region, size=4, params={"window": 9000}).assert_failed("bad_region", "a ring of")
    wire.run(ring=region, size=4, offset=4).assert_failed("malformed", "'offset'")
    wire.run(ring=region, size=4, region=region).assert_failed("malformed", "only one of")
    wire.run(ring=region, size=4, file=file).assert_failed("malformed", "only one of")
    wire.run(b"1234", ring=region, size=4).assert_failed("malformed", "inline")
