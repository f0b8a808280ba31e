"""The second input, and faults that are found while a job runs."""

import numpy as np
import pytest

from support.wire import table

OFFSETS = (np.arange(1001, dtype="i4") * 3).tobytes()
FLAGS = bytes([1, 0] * 500)
PACKED = {"budget": 300, "offsets": True, "active": True, "pack-active": True}


def job(device="cpu", params=PACKED, **keys):
    return {"method": "budget", "dtype": "i32", "device": device, "params": params, **keys}


@pytest.mark.parametrize("source", ["inline", "stream", "file", "region"])
@pytest.mark.parametrize("are_flags_shared", [False, True])
def test_flags_go_with_every_source(connect, daemon, memfd, disk_file, source, are_flags_shared):
    wire = connect(daemon.local)
    region = wire.attach(memfd(OFFSETS + FLAGS), len(OFFSETS + FLAGS))
    keys = job("auto", active_size=len(FLAGS), cuts="count")
    if are_flags_shared:
        keys |= {"active_region": region, "active_offset": len(OFFSETS)}
    if source in ("file", "region"):
        place = {"file": disk_file(OFFSETS)} if source == "file" else {"region": region}
        keys |= {"size": len(OFFSETS), **place}
    payload = (b"" if are_flags_shared else FLAGS) + (b"" if "size" in keys else OFFSETS)
    step = 7 if source in ("stream", "file") else len(payload) + 1
    request = wire.start(payload[:step], more=step < len(payload), **keys)
    for at in range(step, len(payload), step):
        wire.write(request, payload[at : at + step], more=at + step < len(payload))
    assert wire.finish(request).succeeded().count == 5


def test_a_fault_fails_one_input_of_a_batch(wire, device):
    falling = np.array([0, 5, 4, 3], "i4").tobytes()
    payload = table(len(OFFSETS), len(falling), len(OFFSETS))
    payload += FLAGS + bytes(3) + bytes(1000) + OFFSETS + falling + OFFSETS
    reply = wire.run(payload, **job(device, items=3, active_size=2003)).succeeded()
    (failure,) = reply.of_op("item_failed")
    assert (failure["item"], failure["error"]) == (1, "bad_input")
    assert failure["message"] == "item 1 has offsets that fall, from 5 to 4"
    assert reply.count == 5 + 1


def test_a_fault_fails_a_plain_job(wire, device):
    weights = np.ones(3_000_000, "i4")
    weights[[2_500_000, 2_900_000]] = -1
    reply = wire.run(weights.tobytes(), **job(device, {"budget": 1000}))
    reply.assert_failed("bad_input", "item 2500000 has a negative weight")
    wire.assert_served()


@pytest.mark.parametrize("count", [999, 1001])
def test_the_flags_must_match_the_items(wire, count):
    payload = bytes(count) + OFFSETS
    wire.run(payload, **job(active_size=count)).assert_failed("bad_input", f"{count} active flags")
    stream = wire.start(payload, more=True, **job(active_size=count))
    wire.write(stream)
    wire.finish(stream).assert_failed("bad_input", f"{count} active flags")


def test_bad_flags(connect, daemon, memfd):
    wire = connect(daemon.local)
    region = wire.attach(memfd(FLAGS), len(FLAGS))
    outside = job(active_size=1000, active_region=region, active_offset=1)
    wire.run(OFFSETS, **outside).assert_failed("bad_region", "leave their region")
    wire.run(b"\1", **job(active_size=2)).assert_failed("bad_input", "ended within")
    wire.run(**job(active_size=1 << 60)).assert_failed("too_large", "shared buffer")
    wire.run(b"\1", active_size=1).assert_failed("bad_parameter", "'active'")
