"""Daemons for every folder's tests."""

import secrets
from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("support")

from support.daemon import Daemon  # noqa: E402


@pytest.fixture(scope="session")
def shared_daemon():
    with Daemon() as daemon:
        yield daemon


@pytest.fixture(scope="session")
def key_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("keys") / "key"
    path.write_text(secrets.token_hex(32) + "\n")
    return str(path)


@pytest.fixture
def stack():
    """Closes what a test enters into it, last first."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start_daemon(stack):
    """Starts daemons that last for one test; the arguments are those of Daemon."""
    return lambda *flags, **options: stack.enter_context(Daemon(*flags, **options))
