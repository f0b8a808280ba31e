"""Who may send a CUDA IPC handle. The handle here never opens, so none is ever taken."""

import grp

import pytest

from support.users import as_stranger

GROUP = grp.getgrnam("daemon")


def attach_handle(wire, handle=bytes(64)):
    return wire.ask("attach", memory="cuda-ipc", size=64, handle=handle)


def test_the_daemons_own_user_gets_as_far_as_opening_it(wire):
    attach_handle(wire).assert_failed("bad_region")
    attach_handle(wire, bytes(63)).assert_failed("malformed", "64 bytes")


def test_a_descriptor_that_exports_no_device_memory(wire, memfd):
    wire.ask("attach", memory="cuda-fd", size=64, file=memfd(size=64)).assert_failed("bad_region")


@pytest.mark.parametrize(
    ("flags", "identity", "code"),
    [
        ([], {"group": GROUP.gr_gid}, "denied"),
        (["--ipc-group", GROUP.gr_name], {}, "denied"),
        (["--ipc-group", GROUP.gr_name], {"group": GROUP.gr_gid}, "bad_region"),
        (["--ipc-group", GROUP.gr_name], {"groups": [GROUP.gr_gid]}, "bad_region"),
    ],
)
def test_another_user_needs_the_group(start_daemon, connect, flags, identity, code):
    daemon = start_daemon(*flags)
    with as_stranger(daemon, **identity):
        wire = connect(daemon.local)
    attach_handle(wire).assert_failed(code)
    wire.assert_served()
