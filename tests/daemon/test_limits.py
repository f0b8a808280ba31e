"""Each user's share of requests and memory."""

from support.daemon import wait_until
from support.oracle import series, window_ends
from support.wire import table


def test_too_many_requests_are_busy_until_one_ends(start_daemon, connect):
    daemon = start_daemon("--max-jobs", "3")
    wire, same_user = connect(daemon.local), connect(daemon.local)
    jobs = [wire.start(bytes(8), more=True) for _ in range(3)]
    wire.run(bytes(8)).assert_failed("busy", "max-jobs")
    same_user.ask("devices").assert_failed("busy", "max-jobs")
    connect(daemon.tcp).assert_served()
    wire.write(jobs[0])
    assert wire.finish(jobs[0]).ends() == [2]
    same_user.assert_served()


def test_idle_streams_count_against_their_users_memory(start_daemon, connect):
    daemon = start_daemon("--user-memory", "1M")
    wire = connect(daemon.tcp)
    jobs = [wire.start(bytes(8), more=True) for _ in range(20)]
    wire.finish(jobs.pop()).assert_failed("busy", "user-memory")
    connect(daemon.tcp).run(bytes(500_000)).assert_failed("busy", "user-memory")
    connect(daemon.local).assert_served()
    wire.close()
    other = connect(daemon.tcp)
    wait_until(lambda: "error" not in other.run(bytes(500_000)).done)


def test_input_larger_than_the_limit_flows_through(start_daemon, connect, disk_file):
    wire = connect(start_daemon("--user-memory", "5M", "--devices", "none").local)
    samples = series(4_000_000)
    expected = window_ends(samples, 4)
    for source in ({"payload": samples}, {"file": disk_file(samples)}):
        assert wire.run(**source, size=samples.nbytes, params={"window": 4}).ends() == expected


def test_reading_ahead_leaves_memory_for_other_jobs(start_daemon, connect, memfd):
    wire = connect(start_daemon("--user-memory", "64M", "--threads", "8").local)
    file = memfd(size=1 << 40)
    jobs = []
    for _ in range(10):
        jobs.append(wire.start(file=file, size=1 << 40, device="cpu", cuts="count"))
        wire.read_until(lambda: wire.replies[jobs[-1]].frames)
    for job in jobs:
        wire.cancel(job)
        wire.finish(job).assert_failed("cancelled")


def test_regions_are_limited(start_daemon, connect, memfd):
    wire = connect(start_daemon().local)
    file = memfd(size=8)
    regions = [wire.attach(file, 8) for _ in range(4096)]
    wire.try_attach(file, 8).assert_failed("busy", "regions")
    wire.ask("detach", region=regions[0]).succeeded()
    wait_until(lambda: "error" not in wire.try_attach(file, 8).done)


def test_attached_memory_is_limited_until_it_is_let_go(start_daemon, connect, memfd):
    daemon = start_daemon("--user-attached-memory", "1M")
    wire, same_user = connect(daemon.local), connect(daemon.local)
    file = memfd(bytes(600_000))
    wire.attach(file, 600_000)
    same_user.try_attach(file, 600_000).assert_failed("busy", "user-attached-memory")
    wire.close()
    wait_until(lambda: "error" not in same_user.try_attach(file, 600_000).done)


def test_the_most_short_items_get_through_the_longest_window(wire):
    items = 1 << 20
    payload = table(*[4] * items) + bytes(4 * items)
    assert wire.run(payload, items=items, params={"window": 65536}).count == items
