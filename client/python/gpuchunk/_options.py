"""Keyword arguments. Their defaults and limits are the library's alone."""

import math
from collections.abc import Mapping
from typing import Any, Literal, TypedDict

import numpy as np
import numpy.typing as npt

from gpuchunk import _native
from gpuchunk._errors import BadParameterError

TAKES_BYTES = frozenset(name for name, takes_bytes, _ in _native.methods() if takes_bytes)
DEFAULTS = {
    method: {name.replace("-", "_"): value for name, value in defaults}
    for method, _, defaults in _native.methods()
}


class JobOptions(TypedDict, total=False):
    device: str | int | None
    deadline: float | None


class SeriesOptions(JobOptions, total=False):
    dtype: npt.DTypeLike | None
    threshold: float | None
    min: int | None
    max: int | None
    stats: bool | None


class WindowOptions(SeriesOptions, total=False):
    window: int | None


class ShiftOptions(SeriesOptions, total=False):
    min_window: int | None
    max_window: int | None


class BudgetOptions(JobOptions, total=False):
    dtype: npt.DTypeLike | None
    budget: int
    offsets: bool | None
    oversize: Literal["error", "alone"] | None
    active: object
    pack_active: bool | None


class FastcdcOptions(JobOptions, total=False):
    min: int | None
    avg: int | None
    max: int | None
    level: int | None
    seed: int | None
    digest: Literal["blake3", "sha256", "none"] | None


_NOT_PARAMETERS = frozenset(["device", "deadline", "dtype", "active"])


def milliseconds(name: str, seconds: float | None) -> int:
    """None becomes 0, which the library takes for its default."""
    if seconds is None:
        return 0
    if not 0 < seconds <= 2_000_000:
        raise BadParameterError(f"{name} must be above 0 and at most 2e6 seconds, not {seconds}")
    return math.ceil(seconds * 1000)


def _spell(value: object) -> str:
    """As on the command line. 1e9 is a whole number."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def make_options(method: str, given: Mapping[str, Any]) -> _native.Handle:
    device = given.get("device")
    options = _native.options(
        method,
        "auto" if device is None else str(device),
        milliseconds("deadline", given.get("deadline")),
    )
    for name, value in given.items():
        if value is not None and name not in _NOT_PARAMETERS:
            _native.set_parameter(options, name.replace("_", "-"), _spell(value))
    return options
