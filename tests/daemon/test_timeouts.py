"""Clients that stop halfway, and heartbeats."""

import time

import pytest

from support.oracle import series, window_ends
from support.wire import WINDOW, frame

SAMPLES = series(5000)
JOB = frame({"op": "run", "id": 1, **WINDOW}, SAMPLES)


def test_a_client_that_never_greets(start_daemon, connect, transport):
    address = getattr(start_daemon("--handshake-timeout", "100ms"), transport)
    connect(address, greet=False).assert_expelled("timed_out", "handshake-timeout")


@pytest.mark.parametrize("sent", [3, 12, len(JOB) - 1])
def test_a_half_sent_frame(start_daemon, connect, transport, sent):
    wire = connect(getattr(start_daemon("--frame-timeout", "100ms"), transport))
    wire.send_bytes(JOB[:sent])
    wire.assert_expelled("timed_out", "frame-timeout")


def test_idle_clients_and_paused_streams_are_left_alone(start_daemon, connect):
    daemon = start_daemon("--frame-timeout", "100ms")
    idle, paused = connect(daemon.local), connect(daemon.local)
    start = frame({"op": "run", "id": 1, "more": True, **WINDOW}, SAMPLES)
    paused.send_bytes(start[:-10])
    time.sleep(0.4)
    paused.send_bytes(start[-10:])
    paused.write(1)
    assert paused.finish(1).ends() == window_ends(SAMPLES)
    idle.assert_served()


def test_heartbeats_come_only_while_a_reply_is_owed(daemon, connect):
    wire = connect(daemon.local, greet=False)
    wire.send({"op": "hello", "version": 1, "heartbeat_ms": 10})
    job = wire.start(more=True)
    wire.read_until(lambda: len(wire.replies[None].of_op("alive")) >= 3)
    wire.write(job)
    wire.finish(job).succeeded()
    beats = len(wire.replies[None].frames)
    time.sleep(0.1)
    wire.sync()
    assert len(wire.replies[None].frames) == beats
