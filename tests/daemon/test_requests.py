"""Well-formed requests with wrong values, and questions about the pool."""

import pytest

from support.wire import WINDOW, table


@pytest.mark.parametrize(
    ("keys", "code", "words"),
    [
        ({"method": "widow"}, "unknown_method", "'widow'"),
        ({"method": "é" * 100}, "unknown_method", "unknown method"),
        ({"dtype": "f128"}, "bad_parameter", "'f128'"),
        ({"device": "tpu"}, "bad_parameter", "'tpu'"),
        ({"device": "gpu:15"}, "no_device", ""),
        ({"params": {"width": 3}}, "bad_parameter", "'width'"),
        ({"params": {"window": 0}}, "bad_parameter", "from 1 to 65536, not 0"),
        ({"params": {"window": 65537}}, "bad_parameter", "not 65537"),
        ({"params": {"window": -1}}, "bad_parameter", "not -1"),
        ({"params": {"window": 2.5}}, "bad_parameter", "2.5"),
        ({"params": {"window": "8"}}, "bad_parameter", "window must be"),
        ({"params": {"threshold": 0}}, "bad_parameter", "strictly between"),
        ({"params": {"threshold": 1.0}}, "bad_parameter", "strictly between"),
        ({"params": {"threshold": float("nan")}}, "bad_parameter", "nan"),
        ({"params": {"min": 9, "max": 8}}, "bad_parameter", "must not exceed"),
        ({"size": 7}, "bad_input", "multiple"),
    ],
)
@pytest.mark.parametrize("op", ["run", "plan"])
def test_wrong_values_are_named(wire, op, keys, code, words):
    payload = bytes(8 if op == "run" else 0)
    wire.ask(op, payload, **{**WINDOW, "size": 8, **keys}).assert_failed(code, words)


@pytest.mark.parametrize(
    ("payload", "keys", "code", "words"),
    [
        (bytes(7), {}, "bad_input", "multiple"),
        (bytes(8), {"size": 12}, "bad_input", "after 8 of the 12"),
        (bytes(8), {"size": 4}, "bad_input", "more came"),
        (bytes(8), {"size": 2**64 - 1, "more": True}, "too_large", "bytes"),
        (bytes(8), {"items": 2}, "malformed", "table"),
        (bytes(8), {"items": 2**20 + 1}, "too_large", "1048577 items"),
        (bytes(8), {"items": 2**63}, "too_large", "items"),
        (table(8, 8) + bytes(12), {"items": 2}, "bad_input", "after 12 of the 16"),
        (table(4) + bytes(8), {"items": 1}, "bad_input", "more came"),
        (table(2**63, 2**63), {"items": 2}, "too_large", "overflows"),
    ],
)
def test_wrong_lengths_are_named(wire, payload, keys, code, words):
    wire.run(payload, **keys).assert_failed(code, words)


def test_the_cpu_is_the_last_device(wire):
    last = wire.ask("devices").succeeded().of_op("device")[-1]
    assert (last["device"], last["valid"]) == ("cpu", True)
    assert last["threads"] >= 1


def test_a_plan_names_the_device_that_runs_the_job(wire, device):
    (plan,) = wire.ask("plan", **WINDOW, size=4096, device=device).of_op("planned")
    assert plan["tile"] > 0
    assert plan["device"] == wire.run(bytes(4096), device=device).succeeded().done["device"]


def test_with_no_gpu_in_the_pool_only_auto_falls_back(start_daemon, connect):
    wire = connect(start_daemon("--devices", "none").local)
    wire.run(bytes(8), device="gpu").assert_failed("no_device")
    assert wire.run(bytes(8 << 20)).succeeded().done["device"] == "cpu"
