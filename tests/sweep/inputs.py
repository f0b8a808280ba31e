"""Patterns that a large input repeats. None is the benchmark's, which the kernels were tuned on."""

from functools import cache

import ml_dtypes
import numpy as np

PATTERN_BYTES = 16 << 20
INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]
NUMBERS = [*INTEGERS, "f2", ml_dtypes.bfloat16, "f4", "f8"]
BUDGET = {"budget": 100_000}


@cache
def draws(kind):
    return getattr(np.random.default_rng(7), kind)(size=PATTERN_BYTES, dtype="f4")


def usual(method, dtype=None):
    """A cut every few thousand numbers, or random bytes."""
    if method in ("fastcdc", "xet"):
        return (draws("random") * 256).astype("u1")
    dtype = np.dtype(dtype or ("u4" if method == "budget" else "f4"))
    count = PATTERN_BYTES // dtype.itemsize
    noise, events = draws("standard_normal")[:count], draws("random")[:count] < 1 / 4000
    if method == "budget":
        return np.minimum(np.exp(2.5 + noise), 127).astype(dtype)
    if method == "window":
        return (50 + noise + 70 * events).astype(dtype)
    return (50 + 4 * noise + 16 * (np.cumsum(events) % 2)).astype(dtype)


def series_textures(method):
    plain = usual(method)
    index = np.arange(len(plain))
    noise, chance = draws("standard_normal")[: len(plain)], draws("random")[-len(plain) :]
    return {
        "usual": plain,
        "constant": np.full_like(plain, 7),
        "a sine": (50 + 30 * np.sin(index / 50)).astype("f4"),
        "a square wave": (50 + 30 * (index // 100 % 2)).astype("f4"),
        "alternating": (index % 2).astype("f4"),
        "noise about 0": noise,
        "a random walk": np.cumsum(noise),
        "three levels": np.round(50 + noise / 2),
        "5% NaN": np.where(chance < 0.05, np.nan, plain),
        "all NaN": np.full_like(plain, np.nan),
        "0.1% infinite": np.where(chance < 0.001, np.inf, plain),
        "scaled by 1e20": plain * np.float32(1e20),
        "int32 about 2^30": plain.astype("i4") * 4096 + 2**30,
    }


def weight_textures():
    plain = usual("budget")
    return {
        "zeros": np.zeros_like(plain),
        "equal": np.full_like(plain, 13),
        "99% zeros": plain * (plain > 120),
    }


def byte_textures():
    plain = usual("xet")
    return {
        "zeros": np.zeros_like(plain),
        "float32 weights": draws("standard_normal")[: PATTERN_BYTES // 4].view("u1"),
        "digits": plain % 10 + ord("0"),
        **{f"a period of {n}": np.resize(plain[:n], len(plain)) for n in (16, 4096, 1 << 16)},
    }


def needed(method):
    """The parameters that have no default."""
    return BUDGET if method == "budget" else {}
