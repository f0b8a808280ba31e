"""Connections as other users, which only root can make."""

import os
from contextlib import contextmanager

import pytest

NOBODY = 65534


@contextmanager
def as_stranger(daemon, group=NOBODY, groups=()):
    """A socket's peer is whoever connected it, so nothing else needs doing inside this."""
    if os.geteuid() != 0:
        pytest.skip("acting as another user needs root")
    daemon.folder.chmod(0o755)
    (daemon.folder / "socket").chmod(0o666)
    own_group, own_groups = os.getegid(), os.getgroups()
    try:
        os.setgroups(groups)
        os.setegid(group)
        os.seteuid(NOBODY)
        yield
    finally:
        os.seteuid(0)
        os.setegid(own_group)
        os.setgroups(own_groups)
