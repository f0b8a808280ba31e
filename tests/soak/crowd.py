"""A process with many connections, which goes on until it is killed."""

import fcntl
import os
import random
import threading
import time
import traceback
from contextlib import closing

from support.loads import start_torrent
from support.wire import Wire, dial, table

OUTCOMES = ("right", "cancelled", "deadline", "busy", "abandoned", "unread")


def sealed(data):
    file = os.fdopen(os.memfd_create("soak", os.MFD_ALLOW_SEALING), "r+b", 0)
    file.write(bytes(data) or b"\0")
    fcntl.fcntl(file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
    return file


class Crowd:
    def __init__(self, daemon, cases, devices, report):
        """`report` is a descriptor, which gets a byte for each outcome: its place in OUTCOMES."""
        self.daemon, self.cases, self.devices, self.report = daemon, cases, devices, report
        self.files = [sealed(case.data) for case in cases]

    def note(self, outcome):
        os.write(self.report, bytes([OUTCOMES.index(outcome)]))

    def start_job(self, seeded, wire, is_local):
        number = seeded.randrange(len(self.cases))
        case, file = self.cases[number], self.files[number]
        data = case.data
        keys = {**case.keys, "device": seeded.choice(self.devices)}
        keys["deadline_ms"] = 1 if seeded.random() < 0.05 else 0
        match seeded.randrange(5 if is_local else 3):
            case 0:
                return case, wire.start(data, **keys)
            case 1:
                return case, wire.start(table(len(data)) + data, items=1, **keys)
            case 3:
                return case, wire.start(file=file, size=len(data), **keys)
            case 4 if "error" not in (attached := wire.try_attach(file, len(data) or 1).done):
                job = wire.start(region=attached["id"], size=len(data), **keys)
                wire.ask("detach", region=attached["id"]).succeeded()
                return case, job
        split = seeded.randint(0, len(data))
        job = wire.start(data[:split], more=True, **keys)
        wire.write(job, data[split:])
        return case, job

    def work(self, seeded, wire, is_local):
        jobs = [self.start_job(seeded, wire, is_local) for _ in range(seeded.randint(1, 4))]
        cancelled = seeded.choice(jobs)[1] if seeded.random() < 0.2 else None
        if cancelled:
            wire.cancel(cancelled)
        for case, job in jobs:
            reply = wire.finish(job)
            outcome = reply.done.get("error", "right")
            assert outcome in ("right", "deadline", "busy") or (
                outcome == "cancelled" and job == cancelled
            ), reply.done
            assert outcome != "right" or case.answer_in(reply) == case.answer, case.keys
            self.note(outcome)

    def visit(self, seeded, pause):
        is_local = seeded.random() < 0.7
        with closing(Wire(dial(self.daemon.local if is_local else self.daemon.tcp))) as wire:
            while seeded.random() < 0.8:
                time.sleep(seeded.uniform(0, 2 * pause))
                self.work(seeded, wire, is_local)
            self.start_job(seeded, wire, is_local)
            self.note("abandoned")

    def never_read(self, seeded, pause):
        with closing(Wire(dial(self.daemon.local))) as wire:
            start_torrent(wire, sealed)
            self.note("unread")
            time.sleep(seeded.uniform(0, 20 * pause))

    def repeat(self, behaviour, seed, pause):
        seeded = random.Random(seed)
        try:
            while True:
                behaviour(seeded, pause)
        finally:
            traceback.print_exc()
            os._exit(1)

    def run(self, connections, seed, pause):
        """One connection never reads. The others wait `pause` seconds between jobs, on average."""
        for number in range(1, connections):
            threading.Thread(
                target=self.repeat, args=(self.visit, f"{seed} {number}", pause)
            ).start()
        self.repeat(self.never_read, seed, pause)
