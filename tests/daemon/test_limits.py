"""What each user may hold, and all of them together."""

import pytest

from support.daemon import wait_until
from support.oracle import series, window_ends
from support.users import as_stranger
from support.wire import PREFIX, table


def test_too_many_requests_are_busy_until_one_ends(start_daemon, connect):
    daemon = start_daemon("--user-jobs", "3")
    wire, same_user = connect(daemon.local), connect(daemon.local)
    jobs = [wire.start(bytes(8), more=True) for _ in range(3)]
    wire.run(bytes(8)).assert_failed("busy", "user-jobs")
    same_user.ask("devices").assert_failed("busy", "user-jobs")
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
    wire.try_attach(file, 8).assert_failed("busy", "user-regions")
    wire.ask("detach", region=regions[0]).succeeded()
    wait_until(lambda: "error" not in wire.try_attach(file, 8).done)


def test_attached_memory_is_limited_until_it_is_let_go(start_daemon, connect, memfd):
    daemon = start_daemon("--user-attached-memory", "1M")
    wire, same_user = connect(daemon.local), connect(daemon.local)
    file = memfd(bytes(600_000))
    wire.attach(file, 600_000)
    same_user.try_attach(file, 600_000).assert_failed("busy", "user-attached-memory")
    wire.try_attach(memfd(size=2 << 20), 2 << 20).assert_failed("too_large", "user-attached-memory")
    wire.close()
    wait_until(lambda: "error" not in same_user.try_attach(file, 600_000).done)


def test_the_most_short_items_get_through_the_longest_window(wire):
    items = 1 << 20
    payload = table(*[4] * items) + bytes(4 * items)
    assert wire.run(payload, items=items, params={"window": 65536}).count == items


@pytest.mark.parametrize(("setting", "limit"), [("max-jobs", "12"), ("max-memory", "1M")])
def test_a_total_limit_counts_every_user(start_daemon, connect, setting, limit):
    daemon = start_daemon(f"--{setting}", limit)
    local, remote = connect(daemon.local), connect(daemon.tcp)
    for _ in range(10):
        local.start(bytes(8), more=True)
    local.sync()
    jobs = [remote.start(bytes(8), more=True) for _ in range(10)]
    remote.finish(jobs[-1]).assert_failed("busy", setting)
    local.close()
    wait_until(lambda: "error" not in remote.run(bytes(8)).done)


@pytest.mark.parametrize(
    ("setting", "limit"), [("max-regions", "1"), ("max-attached-memory", "1M")]
)
def test_regions_are_limited_in_total(start_daemon, connect, memfd, setting, limit):
    daemon = start_daemon(f"--{setting}", limit)
    with as_stranger(daemon):
        stranger = connect(daemon.local)
    file = memfd(size=600_000)
    connect(daemon.local).attach(file, 600_000)
    stranger.try_attach(file, 600_000).assert_failed("busy", setting)


def test_connections_are_limited(start_daemon, connect):
    daemon = start_daemon("--user-connections", "2", "--max-connections", "3")
    first, _ = connect(daemon.local), connect(daemon.local)
    connect(daemon.local, greet=False).assert_expelled("busy", "user-connections")
    remote = connect(daemon.tcp)
    connect(daemon.tcp, greet=False).assert_expelled("busy", "max-connections")
    daemon.wait_for_log("turned away 127.0.0.1: .*max-connections")
    first.close()
    wait_until(lambda: remote.status()["connections"] == 2)
    connect(daemon.tcp).assert_served()


def test_descriptors_are_limited(start_daemon, connect, memfd):
    daemon = start_daemon("--user-descriptors", "2", "--devices", "none")
    wire = connect(daemon.local)
    endless = memfd(size=1 << 40)
    jobs = [wire.start(file=endless, size=1 << 40, cuts="count") for _ in range(2)]
    wire.run(file=endless, size=8).assert_failed("busy", "user-descriptors")
    wire.assert_served()
    for job in jobs:
        wire.cancel(job)
    wait_until(lambda: "error" not in wire.run(file=endless, size=8).done)


def test_the_frame_limit_is_announced_and_kept(start_daemon, connect):
    wire = connect(start_daemon("--max-frame", "1M").local)
    assert wire.replies[None].frames[0]["max_frame"] == 1 << 20
    wire.run(bytes(1 << 20)).succeeded()
    wire.send_bytes(PREFIX.pack(10, (1 << 20) + 1))
    wire.assert_expelled("too_large", "max-frame")


def test_a_user_whose_results_pile_up_loses_that_connection(start_daemon, connect, memfd):
    daemon = start_daemon("--user-unread-results", "4M", "--devices", "none")
    deaf, same_user = connect(daemon.local), connect(daemon.local)
    region = deaf.attach(memfd(size=1 << 28), 1 << 28)
    deaf.start(region=region, size=1 << 28, cuts="bitmap", dtype="u8")
    daemon.wait_for_log("expelled .*user-unread-results")
    wait_until(lambda: same_user.status()["connections"] == 1)
    same_user.assert_served()
