"""Shared memory that must be refused, and how long a region lasts."""

import fcntl
import os

import pytest

from support.daemon import wait_until
from support.loads import TIE_KEYS, TIES, start_endless
from support.oracle import series, window_ends
from support.wire import table


@pytest.mark.parametrize("seals", [0, fcntl.F_SEAL_GROW])
def test_an_unsealed_memfd(wire, memfd, seals):
    wire.try_attach(memfd(size=64, seals=seals), 64).assert_failed("bad_region", "F_SEAL_SHRINK")


def test_a_hugetlb_memfd(wire, memfd):
    try:
        huge = memfd(size=2 << 20, flags=os.MFD_HUGETLB)
    except OSError as error:
        pytest.skip(f"no hugetlb here: {error}")
    wire.try_attach(huge, 2 << 20).assert_failed("bad_region", "hugetlb")


def test_a_file_is_no_memfd(wire, disk_file):
    wire.try_attach(disk_file(bytes(64)), 64).assert_failed("bad_region", "memfd")


@pytest.mark.parametrize("size", [0, 65, 2**64 - 1])
def test_a_size_that_the_memfd_lacks(wire, memfd, size):
    wire.try_attach(memfd(size=64), size).assert_failed("bad_region", str(size))


@pytest.mark.parametrize(
    ("offset", "size"), [(0, 68), (4, 64), (68, 0), (2**64 - 4, 8), (8, 2**64 - 4), (2**63, 2**63)]
)
def test_a_range_that_leaves_its_region(wire, memfd, offset, size):
    region = wire.attach(memfd(size=4096), 64)
    wire.run(region=region, offset=offset, size=size).assert_failed("bad_region")

    batch = wire.run(table(64, size, 64, 0, offset, 0), region=region, items=3)
    assert [(each["item"], each["error"]) for each in batch.of_op("item_failed")] == [
        (1, "bad_region")
    ]
    assert batch.ends(0) == batch.ends(2) == [16]


def test_an_items_offset_cannot_wrap_around(wire, memfd):
    region = wire.attach(memfd(size=64), 64)
    batch = wire.run(table(8, 2**64 - 8), region=region, items=1, offset=8)
    assert [each["error"] for each in batch.of_op("item_failed")] == ["bad_region"]


def test_input_has_one_source(wire, memfd):
    region = wire.attach(memfd(size=64), 64)
    wire.run(bytes(8), region=region, size=8).assert_failed("malformed", "inline")
    wire.run(region=region, size=8, file=memfd(size=64)).assert_failed("malformed", "only one")


def test_output_that_is_too_small_or_read_only(wire, memfd):
    small = wire.attach(memfd(size=8), 8)
    wire.run(series(20_000), output=small).assert_failed("too_large", "do not fit")
    frozen = wire.attach(memfd(size=64, seals=fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_WRITE), 64)
    wire.run(bytes(8), output=frozen).assert_failed("bad_region", "written")
    assert wire.run(region=frozen, size=64).ends() == [16]


def test_another_connections_region(daemon, connect, wire, memfd):
    region = wire.attach(memfd(size=64), 64)
    other = connect(daemon.local)
    other.run(region=region, size=64).assert_failed("bad_region", f"no region {region}")
    other.run(bytes(8), output=region).assert_failed("bad_region", f"no region {region}")
    other.ask("detach", region=region).assert_failed("bad_region", f"no region {region}")
    assert wire.run(region=region, size=64).ends() == [16]


def test_a_regions_id_is_in_use(daemon, connect, memfd):
    wire = connect(daemon.local)
    wire.start(id=wire.attach(memfd(size=64), 64))
    wire.assert_expelled("malformed", "in use")


def test_a_job_outlives_the_detaching_of_its_region(wire, memfd, device):
    samples = series(2_000_000)
    region = wire.attach(memfd(samples), samples.nbytes)
    job = wire.start(region=region, size=samples.nbytes, device=device)
    wire.ask("detach", region=region).succeeded()
    wire.run(region=region, size=4).assert_failed("bad_region")
    assert wire.finish(job).ends() == window_ends(samples)


def test_a_detached_region_is_unmapped_after_its_last_job(start_daemon, connect, memfd):
    daemon = start_daemon()
    wire = connect(daemon.local)
    region = wire.attach(memfd(TIES), TIES.nbytes)
    job = wire.start(region=region, size=TIES.nbytes, **TIE_KEYS)
    wire.ask("detach", region=region).succeeded()
    wire.assert_served()
    assert daemon.region_count() == 1
    wire.cancel(job)
    wait_until(lambda: daemon.region_count() == 0)


def test_idle_regions_are_unmapped_while_a_job_runs(start_daemon, connect, memfd):
    daemon = start_daemon()
    wire = connect(daemon.local)
    job = start_endless(wire)
    file = memfd(size=64)
    for _ in range(50):
        region = wire.attach(file, 64)
        assert wire.run(region=region, size=64).ends() == [16]
        wire.ask("detach", region=region).succeeded()
    wait_until(lambda: daemon.region_count() == 0)
    wire.cancel(job)
    wire.finish(job).assert_failed("cancelled")
