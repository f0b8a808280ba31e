"""Deadlines and `cancel`."""

from support.daemon import wait_until
from support.loads import ALTERNATING, TIE_KEYS, TIES, start_endless
from support.oracle import series, window_ends


def test_cancelling_a_job_that_ties_everywhere_frees_its_workers(start_daemon, connect):
    daemon = start_daemon("--threads", "1")
    wire = connect(daemon.local)
    before = daemon.cpu_seconds()
    job = start_endless(wire)
    wait_until(lambda: daemon.cpu_seconds() > before + 0.1)
    wire.cancel(job)
    wire.finish(job).assert_failed("cancelled")
    wait_until(daemon.is_resting)


def test_alternating_samples_can_be_cancelled_midway(wire, device):
    job = wire.start(ALTERNATING, **{**TIE_KEYS, "device": device}, more=True)
    wire.read_until(lambda: wire.replies[job].frames)
    wire.cancel(job)
    reply = wire.finish(job)
    reply.assert_failed("cancelled")
    assert reply.count == 0


def test_a_running_job_misses_its_deadline(wire):
    wire.run(TIES, **TIE_KEYS, deadline_ms=50).assert_failed("deadline")


def test_an_idle_stream_misses_its_deadline(wire):
    wire.run(bytes(8), more=True, deadline_ms=1).assert_failed("deadline")


def test_the_furthest_deadline_does_not_wrap_around(wire):
    samples = series(300_000)
    assert wire.run(samples, deadline_ms=2**64 - 1).ends() == window_ends(samples)


def test_cancelling_what_is_not_there_has_no_reply(wire):
    wire.cancel(99)
    wire.sync()
    assert not wire.replies[99].frames


def test_racing_with_completion_gives_one_whole_answer(wire, device, memfd):
    samples = series(100_000)
    expected = window_ends(samples)
    file = memfd(samples)
    sources = [{"payload": samples}, {"file": file}, {"region": wire.attach(file, samples.nbytes)}]
    jobs = []
    for turn in range(150):
        keys = {"size": samples.nbytes, "device": device, "deadline_ms": turn % 4}
        jobs.append(wire.start(**sources[turn % 3], **keys))
        wire.cancel(jobs[turn - turn % 5])
    wire.sync()
    for job in jobs:
        reply = wire.finish(job)
        assert reply.done.get("error") in ("cancelled", "deadline") or reply.ends() == expected


def test_cancelling_an_attach_leaves_a_region_only_if_it_succeeded(wire, memfd):
    file = memfd(size=8)
    for _ in range(50):
        region = wire.request("attach", memory="shared", size=8, file=file)
        wire.cancel(region)
        outcomes = [wire.finish(region), wire.ask("detach", region=region)]
        errors = [reply.done.get("error") for reply in outcomes]
        assert errors in ([None, None], ["cancelled", "bad_region"])
