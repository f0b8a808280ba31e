"""Writes each target's first inputs into FOLDER/TARGET."""

import struct
import sys
from enum import IntEnum
from pathlib import Path

import msgpack

# As in connection.c.
Action = IntEnum(
    "Action", "FRAME PAYLOAD RAW DESCRIPTOR SETTLE DEAFEN SWITCH HANG_UP AGE DRAIN", start=0
)
SEALED, READ_ONLY, UNSEALED, PIPE = range(4)
REMOTE = 2
DATA = bytes(0 if i % 4 else i * i * 37 % 251 for i in range(64))
FAILURE = {"error": "busy", "message": "why", "retryable": True}

RECIPES = [
    ("window", "i32", {"window": 4, "threshold": 0.25, "min": 2, "max": 90, "stats": True}),
    ("window", "f16", {}),
    ("shift", "f32", {"min-window": 4, "max-window": 16, "threshold": 5.0, "stats": True}),
    ("budget", "u32", {"budget": 900, "oversize": "alone"}),
    ("budget", "i8", {"budget": 500, "offsets": True}),
    ("fastcdc", "u8", {"min": 64, "avg": 256, "max": 1024, "level": 2, "digest": "sha256"}),
    ("fastcdc", "u8", {"seed": 1, "digest": "blake3"}),
    ("xet", "u8", {}),
]
REPLIES = [
    {"op": "hello", "version": 1, "max_frame": 1 << 20},
    {"op": "piece", "id": 1, "item": 0, "items": 1, "start": 0, "count": 1}
    | {"bitmap": False, "more": True},
    {"op": "fetch", "id": 1, "start": 0, "size": 64, "offset": 8},
    {"op": "item_failed", "id": 1, "item": 2, **FAILURE},
    {"op": "device", "id": 1, "device": "gpu:0", "name": "n", "valid": False, "uuid": "GPU-1"}
    | {"capability": "9.0", "total_memory": 9, "free_memory": 8, "threads": 1, "reason": "r"},
    {"op": "planned", "id": 1, "device": "cpu", "reason": "r", "tile": 1, "need": 2}
    | {"pool_memory": 3, "pinned_memory": 4},
    {"op": "report", "id": 1, "release": "1", "health": "ok", "uptime_ms": 1, "connections": 1}
    | {"jobs_active": 0, "jobs_done": 0, "jobs_failed": 0, "input_bytes": 0},
    {"op": "alive"},
    {"op": "done", "id": 1, "device": "cpu", **FAILURE},
]

headers = {msgpack.packb(reply) for reply in REPLIES}


def step(action, argument=0, data=b""):
    return struct.pack("<BBH", action, argument, len(data)) + data


def send(op, payload=b"", doublings=0, file=None, split=0, **keys):
    before = step(Action.PAYLOAD, doublings, payload) if payload else b""
    if file is not None:
        before += step(Action.DESCRIPTOR, file)
        keys["fds"] = 1
    header = msgpack.packb({"op": op, **keys})
    headers.add(header)
    return before + step(Action.FRAME, split, header)


def table(*numbers):
    return struct.pack(f"<{len(numbers)}Q", *numbers)


HELLO = send("hello", version=1, heartbeat_ms=10)
SETTLE = step(Action.SETTLE)


def attach(region, memory="shared", file=SEALED):
    return send("attach", id=region, memory=memory, size=300_000, file=file) + SETTLE


def jobs(method, dtype, params):
    def run(payload=b"", **keys):
        return send("run", payload, id=1, method=method, dtype=dtype, params=params, **keys)

    yield run(DATA, split=7)
    yield run(DATA, doublings=10, device="gpu", cuts="bitmap", deadline_ms=9000)
    yield run(DATA, more=True) + send("write", DATA, 11, id=1, more=True) + send("write", id=1)
    yield run(table(32, 3, 0, 29) + DATA, items=4, cuts="count")
    yield run(file=UNSEALED, offset=8, size=40_000, device="0")
    yield attach(2) + run(region=2, size=280_000, output=2) + send("detach", id=3, region=2)
    fill = SETTLE + send("filled", id=1, count=2)
    yield attach(2) + run(ring=2, size=400_000) + fill + fill
    yield attach(2, "cuda-fd") + run(table(64, 64, 0, 1), region=2, items=2)
    yield send("plan", id=1, method=method, dtype=dtype, params=params, size=1 << 30)


def mishaps():
    window = {"method": "window", "dtype": "u8"}
    stream = send("run", DATA, id=1, more=True, **window)
    flagged = {"method": "budget", "dtype": "u8", "active_size": 32}
    flagged["params"] = {"budget": 999, "active": True, "pack-active": True}
    yield send("run", DATA, id=1, **flagged)
    yield attach(2, file=READ_ONLY) + send("run", DATA[:32], id=1, active_region=2, **flagged)
    yield send("devices", id=1) + send("status", id=2) + send("cancel", id=1)
    yield send("attach", id=1, memory="cuda-ipc", size=8, handle=bytes(64)) + attach(2, file=PIPE)
    yield b"".join(attach(region) for region in range(1, 6))
    yield b"".join(send("run", DATA, id=i, more=True, **window) for i in range(1, 8))
    yield stream + step(Action.AGE) + send("cancel", id=1)
    yield stream + step(Action.DRAIN) + send("devices", id=2) + step(Action.DRAIN, 1)
    yield stream + step(Action.HANG_UP, 1) + step(Action.HANG_UP) + step(Action.AGE)
    yield step(Action.DESCRIPTOR) * 6 + stream
    yield step(Action.RAW, 1, b"\x09\0\0\0\0\0\0\0\x81") + step(Action.AGE)
    yield step(Action.SWITCH, REMOTE) + HELLO + stream + attach(2) + stream
    yield send("run", DATA, 12, id=1, deadline_ms=1, params={"stats": True}, **window)
    # The failures of so many items are more than the daemon queues for a client.
    flood = send("run", table(3), 16, id=1, method="window", dtype="f32", region=2, items=1 << 15)
    deaf = attach(2) + step(Action.DEAFEN) + flood + SETTLE * 4 + send("status", id=3)
    yield deaf + step(Action.DEAFEN)
    yield deaf + step(Action.SWITCH, 1) + HELLO + deaf
    yield deaf + step(Action.DRAIN, 1) + step(Action.AGE)


def main(folder):
    scripts = [*(job for recipe in RECIPES for job in jobs(*recipe)), *mishaps()]
    seeds = {"connection": [HELLO + each + SETTLE for each in scripts], "frame": sorted(headers)}
    for target, inputs in seeds.items():
        Path(folder, target).mkdir(parents=True)
        for number, data in enumerate(inputs):
            Path(folder, target, f"seed-{number}").write_bytes(data)


if __name__ == "__main__":
    main(*sys.argv[1:])
