"""Timing, ceilings and the ranking."""

import socket
import threading
import time
from statistics import median_low

PATIENCE_SECONDS = 0.02


def seconds_of(act):
    """The median and the last answer. A slow call is timed twice, and the better counts."""
    answer, times = act(), []
    while len(times) < 2 or (sum(times) < PATIENCE_SECONDS and len(times) < 100):
        del answer
        start = time.perf_counter()
        answer = act()
        times.append(time.perf_counter() - start)
    return median_low(times), answer


def socket_rate(size=256 << 20):
    sender, receiver = socket.socketpair()
    data, room = bytes(size), bytearray(size)

    def carry():
        thread = threading.Thread(target=sender.sendall, args=(data,))
        thread.start()
        receiver.recv_into(room, size, socket.MSG_WAITALL)
        thread.join()

    with sender, receiver:
        return size / seconds_of(carry)[0]


def arrays_of(chunks):
    names = ("ends", "digests", "weight", "active", "min", "max", "mean", "variance", "missing")
    return {name: getattr(chunks, name) for name in names if hasattr(chunks, name)}


class Ledger:
    def __init__(self):
        self.socket_rate = socket_rate()
        self.cells = []

    def enter(self, label, size, rate, seconds, chunks):
        """The floor is the input at `rate`, or else the results through a socket."""
        result_bytes = sum(array.nbytes for array in arrays_of(chunks).values())
        distance = seconds / max(size / rate, result_bytes / self.socket_rate)
        speed = size / seconds / 1e9
        line = f"{label:46} {speed:7.2f} GB/s {len(chunks):9} chunks {distance:6.1f}x"
        self.cells.append((distance, line))
        print(line, flush=True)

    def show_the_worst(self, count=20):
        print("\nThe farthest from their ceiling")
        for _, line in sorted(self.cells, reverse=True)[:count]:
            print(line)
