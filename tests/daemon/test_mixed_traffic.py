"""Clients that do anything in any order, against tight limits and small tiles."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from support.oracle import series, window_ends
from support.wire import Wire, dial, table

LENGTHS = [0, 40, 900, 70_000, 700_000]
SAMPLES = series(max(LENGTHS))
PARAMS = {"window": 5}


def start_any(seeded, wire, file, length):
    keys = {"params": PARAMS, "deadline_ms": seeded.choice([0, 0, 0, 1, 5])}
    data = SAMPLES[:length].tobytes()
    match seeded.randrange(5):
        case 0:
            return wire.start(data, **keys)
        case 1:
            return wire.start(table(len(data), 3) + data + b"odd", items=2, **keys)
        case 2:
            return wire.start(file=file, size=len(data), **keys)
        case 3:
            attached = wire.try_attach(file, SAMPLES.nbytes).done
            if "error" not in attached:
                job = wire.start(region=attached["id"], size=len(data), **keys)
                wire.request("detach", region=attached["id"])
                return job
    split = seeded.randint(0, len(data))
    job = wire.start(data[:split], more=True, **keys)
    wire.write(job, data[split:])
    return job


def test_every_answer_is_right_or_has_an_excuse(start_daemon, memfd):
    daemon = start_daemon("--tile-size", "32K", "--max-jobs", "24", "--user-memory", "24M")
    file = memfd(SAMPLES)
    expected = {length: window_ends(SAMPLES[:length], **PARAMS) for length in LENGTHS}

    def visit(seed):
        seeded = random.Random(seed)
        lengths = seeded.choices(LENGTHS, k=6)
        with closing(Wire(dial(daemon.local))) as wire:
            jobs = [start_any(seeded, wire, file, length) for length in lengths]
            wire.cancel(seeded.choice(jobs))
            awaited = list(zip(jobs, lengths, strict=True))[: seeded.randint(0, 12)]
            replies = [(wire.finish(job), length) for job, length in awaited]
        for reply, length in replies:
            is_excused = reply.done.get("error") in ("busy", "cancelled", "deadline")
            assert is_excused or reply.ends() == expected[length]
        return sum("error" not in reply.done for reply, _ in replies)

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(visit, range(300))) > 0
