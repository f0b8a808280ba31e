"""The handling of CUDA arrays, against a stand-in for the driver. test_gpu.py has real ones."""

import numpy as np
import pytest

import gpuchunk
from fake_cuda import DeviceArray, Driver
from gpuchunk import _cuda_driver, _native
from support.oracle import series, window_ends

SAMPLES = series(20_000)
ENDS = window_ends(SAMPLES)


@pytest.fixture
def attached():
    """The allocation of each attachment that was made."""
    return []


@pytest.fixture
def driver(client, monkeypatch, attached):
    driver = Driver(client._connection.handle)

    def attach(_, handle, size):
        allocation = driver.allocations[int.from_bytes(handle, "little")]
        assert size == len(allocation.memory)
        attached.append(allocation)
        return allocation.buffer

    monkeypatch.setattr(_cuda_driver, "_library", lambda: driver)
    monkeypatch.setattr(_native, "attach_cuda", attach)
    yield driver
    assert (driver.contexts, driver.retained) == ([], 0)


def test_pending_work_finishes_first(client, driver, transports):
    x = DeviceArray.of(driver, SAMPLES)
    assert not x.host.any()
    assert client.window(x).ends.tolist() == ENDS
    assert (transports, len(driver.allocations)) == (["device"], 1)


def test_pending_work_finishes_before_a_strided_array_is_copied(client, driver):
    x = DeviceArray.of(driver, SAMPLES)
    assert client.window(x[::2]).ends.tolist() == window_ends(SAMPLES[::2])


def test_an_allocation_stays_attached_while_its_array_lives(client, driver, attached):
    x = DeviceArray.of(driver, SAMPLES)
    for start in (0, 5, 1000):
        assert client.window(x[start:]).ends.tolist() == window_ends(SAMPLES[start:])
    assert len(attached) == 1
    # Another array in the same allocation finds the attachment gone with the first.
    x = DeviceArray(driver, x.host)
    client.window(x)
    assert len(attached) == 2


def test_a_new_allocation_at_an_old_address_is_attached_anew(client, driver, attached):
    x = DeviceArray.of(driver, SAMPLES)
    client.window(x)
    attached[0].id += 1
    client.window(x)
    assert len(attached) == 2


def test_memory_without_a_handle_is_copied_on_the_gpu(client, driver, attached):
    x = DeviceArray.of(driver, SAMPLES, has_ipc=False)
    assert client.window(x[7:]).ends.tolist() == window_ends(SAMPLES[7:])
    assert (len(attached), len(driver.allocations)) == (1, 1)
    driver.is_full = True
    with pytest.raises(gpuchunk.NoMemoryError, match="CUDA error 2 in cuMemAlloc_v2: made up"):
        client.window(x)


def test_shapes(client, driver):
    table = SAMPLES.reshape(4, -1)
    x = DeviceArray.of(driver, table)
    assert client.window(x[:, 3]).ends.tolist() == [4]
    assert client.window(x[1, ::-2]).ends.tolist() == window_ends(table[1, ::-2])
    assert [one.ends.tolist() for one in client.batch("window", x)] == list(map(window_ends, table))
    assert client.xet(x).file_hash == client.xet(table).file_hash
    assert len(client.window(x[0, :0])) == 0
    with pytest.raises(gpuchunk.BadInputError, match="one-dimensional"):
        client.window(x)
    with pytest.raises(gpuchunk.BadInputError, match="sizes="):
        client.batch("window", [x[0], x[1]])


def test_flags(client, driver):
    weights = DeviceArray.of(driver, np.array([3, 4, 5]))
    flags = DeviceArray.of(driver, np.array([False, True, True]))
    assert client.budget(weights, budget=7, active=flags).active.tolist() == [1, 1]
    with pytest.raises(gpuchunk.BadInputError, match="booleans or bytes, not int64"):
        client.budget(weights, budget=7, active=weights)


def test_an_address_that_the_driver_does_not_know(client, driver):
    with pytest.raises(gpuchunk.BadRegionError, match="knows of no memory"):
        client.window(DeviceArray(driver, SAMPLES))


def test_a_daemon_without_gpus_refuses_the_handle(start_daemon):
    client = gpuchunk.Client(start_daemon("--devices", "none").local)
    with pytest.raises(gpuchunk.Error, match="GPU"):
        client._connection.attach_cuda(bytes(64), 4096)
