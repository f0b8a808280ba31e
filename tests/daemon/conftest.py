"""Connections and inputs that close themselves."""

import fcntl
import os
import tempfile
from contextlib import closing

import pytest

from support.wire import Wire, dial


@pytest.fixture
def connect(stack):
    return lambda address, **options: stack.enter_context(closing(Wire(dial(address), **options)))


@pytest.fixture
def daemon(shared_daemon, connect):
    """The shared daemon. Whatever the test does, a bystander's open job must come out right."""
    bystander = connect(shared_daemon.local)
    job = bystander.start(b"\0\0\x09", dtype="u8", params={"window": 2}, more=True)
    bystander.sync()
    yield shared_daemon
    bystander.write(job, b"\0\0\0")
    assert bystander.finish(job).ends() == [3, 6]


@pytest.fixture(params=["local", "tcp"])
def transport(request):
    return request.param


@pytest.fixture
def address(daemon, transport):
    return getattr(daemon, transport)


@pytest.fixture
def wire(daemon, connect):
    """A local connection, which must still work when the test is over."""
    wire = connect(daemon.local)
    yield wire
    wire.assert_served()


@pytest.fixture(params=["cpu", "gpu"])
def device(request, wire):
    devices = wire.ask("devices").of_op("device")
    if not any(each["valid"] and each["device"].startswith(request.param) for each in devices):
        pytest.skip("there is no GPU")
    return request.param


@pytest.fixture
def memfd(stack):
    def make(data=b"", size=None, seals=fcntl.F_SEAL_SHRINK, flags=0):
        descriptor = os.memfd_create("test", os.MFD_ALLOW_SEALING | flags)
        file = stack.enter_context(os.fdopen(descriptor, "r+b", 0))
        if size is None:
            file.write(bytes(data))
        else:
            file.truncate(size)
        fcntl.fcntl(file, fcntl.F_ADD_SEALS, seals)
        return file

    return make


@pytest.fixture
def disk_file(stack):
    def make(data):
        file = stack.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        file.write(bytes(data))
        return file

    return make
