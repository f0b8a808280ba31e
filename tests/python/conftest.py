"""These tests need the package installed, so only tests/python/run collects them."""

import os
from pathlib import Path

import pytest

collect_ignore_glob = [] if "GPUCHUNK_TEST_WHEEL" in os.environ else ["*"]


@pytest.fixture
def client(shared_daemon):
    import gpuchunk

    with gpuchunk.Client(shared_daemon.local) as client:
        yield client


@pytest.fixture(params=["local", "tcp"])
def any_client(request, shared_daemon):
    import gpuchunk

    with gpuchunk.Client(getattr(shared_daemon, request.param)) as client:
        yield client


@pytest.fixture
def no_daemon(monkeypatch, tmp_path):
    """A client with no address has to start its own."""
    if Path("/run/gpuchunk/gpuchunk.sock").exists():
        pytest.skip("this host runs a daemon")
    monkeypatch.delenv("GPUCHUNK_ADDRESS", raising=False)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))


@pytest.fixture
def transports(monkeypatch):
    """Lists how each job's input travels."""
    from gpuchunk import _native

    used, start = [], _native.start

    def spy(connection, options, dtype, place, *rest):
        if not isinstance(place, tuple):
            used.append("memory")
        else:
            used.append({type(None): "stream", int: "file"}.get(type(place[0]), "device"))
        return start(connection, options, dtype, place, *rest)

    monkeypatch.setattr(_native, "start", spy)
    return used
