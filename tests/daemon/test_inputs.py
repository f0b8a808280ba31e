"""Every way in gives the oracle's cuts."""

import os

import numpy as np
import pytest

from support.oracle import series, window_ends
from support.wire import table

LENGTHS = [0, 1, 33, 34, 5000, 1_300_000]
MARGIN = bytes(12)


@pytest.fixture(scope="module", params=LENGTHS)
def case(request):
    samples = series(request.param)
    return samples.tobytes(), window_ends(samples)


@pytest.fixture(params=["inline", "file", "ring", "region"])
def run_from(request, wire, device, disk_file, memfd):
    """Runs a job on these bytes, or with `sizes` a batch of the items that they make."""

    def run(data, sizes=None, **keys):
        keys.update({"items": len(sizes)} if sizes else {"size": len(data)}, device=device)
        listed = table(*sizes) if sizes else b""
        if request.param == "inline":
            return wire.run(listed + data, **keys)
        if request.param == "file":
            return wire.run(listed, file=disk_file(MARGIN + data), offset=len(MARGIN), **keys)
        if request.param == "ring":
            ring = memfd(size=100_001)
            job = wire.start(listed, ring=wire.attach(ring, 100_001), **keys)
            wire.fill(job, ring, data)
            return wire.finish(job)
        region = wire.attach(memfd(MARGIN + data), len(MARGIN + data))
        listed += table(0, *np.cumsum(sizes[:-1])) if sizes else b""
        return wire.run(listed, region=region, offset=len(MARGIN), **keys)

    return run


def assert_only_counted(reply, count):
    assert reply.succeeded().count == count
    assert all(len(words) == 2 * piece["items"] for piece, words in reply.pieces)


def test_each_source_and_form(run_from, case):
    data, ends = case
    assert run_from(data).ends() == ends
    bitmap = run_from(data, cuts="bitmap")
    assert bitmap.ends() == ends
    assert all(piece["bitmap"] and piece["start"] % 64 == 0 for piece in bitmap.of_op("piece"))
    counted = run_from(data, cuts="count")
    assert_only_counted(counted, len(ends))


def test_a_batch_whose_odd_items_fail_alone(run_from):
    items = [series(count, seed).tobytes() for seed, count in enumerate(LENGTHS + [700] * 300)]
    items[2:2] = [b"odd", b"still"]
    reply = run_from(b"".join(items), [len(item) for item in items])
    failures = [(each["item"], each["error"]) for each in reply.of_op("item_failed")]
    assert failures == [(2, "bad_input"), (3, "bad_input")]
    for index, item in enumerate(items):
        if len(item) % 4 == 0:
            assert reply.ends(index) == window_ends(np.frombuffer(item, "f4")), index


@pytest.mark.parametrize("is_sized", [False, True])
def test_input_split_anywhere(connect, address, device, case, is_sized):
    data, ends = case
    wire = connect(address)
    job = wire.start(more=True, device=device, size=len(data) * is_sized)
    splits = sorted(np.random.default_rng(2).integers(0, len(data) + 1, 40))
    for part in np.split(np.frombuffer(data, "u1"), splits):
        wire.write(job, part, more=True)
    wire.write(job)
    assert wire.finish(job).ends() == ends


@pytest.mark.parametrize("offset", [2**31 - 400, 2**32 - 400])
def test_offsets_past_32_bits(wire, memfd, offset):
    samples = series(5000)
    size = offset + samples.nbytes
    file = memfd(size=size)
    os.pwrite(file.fileno(), samples, offset)
    for source in ({"file": file}, {"region": wire.attach(file, size)}):
        reply = wire.run(**source, offset=offset, size=samples.nbytes, device="cpu")
        assert reply.ends() == window_ends(samples)


def test_cuts_into_a_region(wire, memfd, run_from, case):
    data, ends = case
    size = 8 * max(len(ends), 1)
    output = memfd(size=size)
    reply = run_from(data, output=wire.attach(output, size))
    assert_only_counted(reply, len(ends))
    assert np.fromfile(output, "<u8", len(ends)).tolist() == ends


def test_a_batch_goes_on_past_a_failed_item_too_large_to_hold(run_from):
    items = [series(900, 1).tobytes(), bytes((40 << 20) + 1), series(900, 2).tobytes()]
    reply = run_from(b"".join(items), [len(item) for item in items])
    assert [each["item"] for each in reply.of_op("item_failed")] == [1]
    assert reply.ends(2) == window_ends(series(900, 2))
