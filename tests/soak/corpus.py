"""Jobs of every method, and what each must give."""

from dataclasses import dataclass

import numpy as np

from support.oracle import series, window_ends


@dataclass
class Case:
    keys: dict
    data: bytes
    # Each chunk's bytes in the method's first column, where the two back ends agree on them.
    column_size: int = 0
    answer: tuple = ()

    def answer_in(self, reply):
        column = b"".join(
            words[2:].tobytes()[: self.column_size * piece["count"]]
            for piece, words in reply.pieces
        )
        return reply.ends(), column


def make_cases(wire):
    """The answers are a quiet daemon's on the CPU, which the methods' tests hold to oracles."""
    random = np.random.default_rng(0)
    cases = []
    for length in (0, 700, 4000, 60_000, 400_000):
        samples = series(length, seed=length)
        noise = random.bytes(4 * length)
        weights = random.integers(100, size=length, dtype="u4").tobytes()
        small = {"min": 256, "avg": 1024, "max": 4096}
        cases += [
            Case({"method": "window", "dtype": "f32"}, samples.tobytes()),
            Case({"method": "shift", "dtype": "f32"}, samples.tobytes()),
            Case({"method": "budget", "dtype": "u32", "params": {"budget": 9000}}, weights, 8),
            Case({"method": "fastcdc", "dtype": "u8", "params": small}, noise, 32),
            Case({"method": "xet", "dtype": "u8"}, noise, 32),
        ]
    for case in cases:
        case.answer = case.answer_in(wire.run(case.data, device="cpu", **case.keys))
        if case.keys["method"] == "window":
            assert case.answer[0] == window_ends(np.frombuffer(case.data, "f4"))
    return cases
