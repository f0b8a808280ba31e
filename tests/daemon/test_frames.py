"""Frames that break the protocol."""

import random

import msgpack
import pytest

from support.oracle import series, window_ends
from support.wire import PREFIX, WINDOW, frame

HELLO = {"op": "hello", "version": 1}
RUN = {"op": "run", "id": 1, **WINDOW}

FATAL = {
    "huge header": (PREFIX.pack(4097, 0), "too_large", "header of 4097"),
    "huge payload": (PREFIX.pack(1, 2**26 + 1), "too_large", "payload of 67108865"),
    "http": (b"GET / HTTP/1.1\r\n\r\n", "too_large", "header"),
    "empty header": (frame(b""), "malformed", "msgpack"),
    "unused type": (frame(b"\xc1"), "malformed", "msgpack"),
    "cut short": (frame(msgpack.packb(RUN)[:-1]), "malformed", "msgpack"),
    "trailing bytes": (frame(msgpack.packb(RUN) + b"\0"), "malformed", "msgpack"),
    "array bomb": (frame(b"\xdd\xff\xff\xff\xff"), "malformed", "msgpack"),
    "map bomb": (frame(b"\xdf\xff\xff\xff\xff"), "malformed", "msgpack"),
    "string bomb": (frame(b"\x81\xdb\xff\xff\xff\xff"), "malformed", "msgpack"),
    "nested bombs": (frame(b"\xdd\x20\0\0\0" * 30), "malformed", "msgpack"),
    "deep nesting": (frame(b"\x91" * 4000 + b"\0"), "malformed", "msgpack"),
    "no map": (frame([1, 2]), "malformed", "not a map"),
    "numeric key": (frame({1: 2}), "malformed", "not a string"),
    "key twice": (frame(b"\x82" + b"\xa2id\x01" * 2), "malformed", "'id' twice"),
    "no id": (frame({"op": "devices"}), "malformed", "'id'"),
    "id 0": (frame({**RUN, "id": 0}), "malformed", "must not be 0"),
    "negative id": (frame({**RUN, "id": -1}), "malformed", "'id'"),
    "id in use": (frame({**RUN, "more": True}) * 2, "malformed", "id 1 is in use"),
    "second hello": (frame(HELLO), "malformed", "twice"),
}


@pytest.mark.parametrize(("data", "code", "words"), FATAL.values(), ids=list(FATAL))
def test_a_frame_without_a_usable_id_ends_its_connection(connect, address, data, code, words):
    wire = connect(address)
    wire.send_bytes(data)
    wire.assert_expelled(code, words)


@pytest.mark.parametrize("first", [RUN, {**HELLO, "version": 0}])
def test_hello_must_come_first(connect, address, first):
    wire = connect(address, greet=False)
    wire.send(first)
    wire.assert_expelled("version", "hello")


def test_a_newer_client_is_told_the_version_and_need_not_wait_for_it(connect, address):
    wire = connect(address, greet=False)
    wire.send({**HELLO, "version": 7})
    wire.assert_served()
    assert wire.replies[None].frames == [{**HELLO, "max_frame": 64 << 20}]


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ({"id": 1}, "no 'op'"),
        ({"op": "dance", "id": 1}, "'dance'"),
        ({"op": "done", "id": 1}, "other direction"),
        ({"op": "run", "id": 1, "dtype": "f32"}, "'method'"),
        ({"op": "devices", "id": 1}, "payload"),
        ({**RUN, "colour": 1}, "'colour'"),
        ({**RUN, "version": 1}, "'version'"),
        ({**RUN, "size": -4}, "'size'"),
        ({**RUN, "more": 1}, "'more'"),
        ({**RUN, "params": [1]}, "'params'"),
        ({**RUN, "cuts": "all"}, "'all'"),
        ({**RUN, "method": "window\0"}, "'method'"),
        ({**RUN, "offset": 4}, "'offset'"),
    ],
)
def test_any_other_fault_ends_only_its_request(wire, header, words):
    wire.send(header, bytes(200_000))
    wire.finish(1).assert_failed("malformed", words)


def test_frames_may_arrive_a_byte_at_a_time(connect, address):
    wire = connect(address)
    samples = series(300)
    for byte in frame(RUN, samples):
        wire.send_bytes(bytes([byte]))
    assert wire.finish(1).ends() == window_ends(samples)


def test_the_largest_payload_is_taken(wire):
    assert wire.run(bytes(2**26)).ends() == [2**24]


def test_damaged_headers_are_all_answered(daemon, connect):
    seeded = random.Random(1)
    whole = msgpack.packb({**RUN, "params": {"window": 4, "threshold": 0.5}, "size": 64})
    for _ in range(400):
        header = bytearray(whole)
        for _ in range(seeded.randint(1, 3)):
            header[seeded.randrange(len(header))] = seeded.randrange(256)
        wire = connect(daemon.local)
        wire.send(bytes(header), bytes(64))
        while not any(reply.done for reply in wire.replies.values()):
            wire.read_some()
        wire.close()
