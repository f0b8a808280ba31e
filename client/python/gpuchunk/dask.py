"""Chunking on a Dask cluster. Each worker uses its own host's daemon, or else a private one."""

import bisect
import functools
import itertools
import os
from collections.abc import Iterable
from typing import Any, Unpack

import dask.array as da
import dask.bag as db
import numpy as np
from dask.array.dispatch import concatenate_lookup
from dask.delayed import Delayed, delayed

from gpuchunk._client import Client
from gpuchunk._dtypes import element_of
from gpuchunk._errors import BadInputError, BadParameterError
from gpuchunk._options import DEFAULTS, ShiftOptions, WindowOptions, make_options
from gpuchunk._results import Chunks

__all__ = ["files", "shift", "window"]


def files(method: str, paths: Iterable[str | os.PathLike[str]], /, **options: Any) -> db.Bag:
    """A bag of each file's `Chunks`, in order. Every worker must see the files at these paths."""
    if isinstance(paths, str | os.PathLike):
        raise BadInputError("give a list of paths, such as from glob.glob()")
    make_options(method, options)
    bag = db.from_sequence([os.path.abspath(path) for path in paths])
    chunked: db.Bag = bag.map(functools.partial(_run, method, options))
    return chunked


def window(x: da.Array, /, **options: Unpack[WindowOptions]) -> Delayed:
    """The `Chunks` that `Client.window` gives for the whole array."""
    width = _checked_parameters("window", x, options)["window"]
    return _chunk_blocks("window", x, dict(options), reach=int(width))


def shift(x: da.Array, /, **options: Unpack[ShiftOptions]) -> Delayed:
    """The `Chunks` that `Client.shift` gives for the whole array."""
    width = _checked_parameters("shift", x, options)["max_window"]
    return _chunk_blocks("shift", x, dict(options), reach=2 * int(width) + 5)


def _checked_parameters(method: str, x: object, options: Any) -> dict[str, Any]:
    make_options(method, options)
    given = {name: value for name, value in options.items() if value is not None}
    for name in ("min", "max", "stats"):
        if given.get(name):
            raise BadParameterError(f"{name} would span blocks, so a dask array cannot have it")
    if not isinstance(x, da.Array):
        raise BadInputError(
            f"give a dask array, such as from to_dask_array(lengths=True), not {type(x).__name__}"
        )
    if x.ndim != 1:
        raise BadInputError(f"the array must be one-dimensional, not of shape {x.shape}")
    if np.isnan(x.size):
        raise BadInputError("the blocks' sizes are unknown: call compute_chunk_sizes() first")
    element_of(x.dtype)
    return DEFAULTS[method] | given


def _chunk_blocks(method: str, x: da.Array, options: dict[str, Any], reach: int) -> Delayed:
    """A cut depends only on the samples within `reach` of it, and not on its position.

    So each span of blocks is cut with that much of its neighbours, and keeps the ends that lie in
    itself. Blocks shorter than that share a span, or margins would be most of the work.
    """
    blocks, sizes = x.to_delayed(), x.chunks[0]
    edges = np.cumsum([0, *sizes]).tolist()
    length = edges[-1]
    starts = [0]
    for edge in edges:
        if starts[-1] + reach <= edge < length:
            starts.append(edge)

    take = delayed(_take)
    cut = delayed(functools.partial(_cut_span, method, options))
    parts = []
    for start, end in itertools.pairwise([*starts, length]):
        low, high = max(start - reach - 1, 0), min(end + reach + 1, length)
        first = bisect.bisect_right(edges, low, hi=len(sizes)) - 1
        pieces = [
            take(blocks[i], sizes[i], max(low - edges[i], 0), high - edges[i])
            for i in range(first, bisect.bisect_left(edges, high, lo=first + 1))
        ]
        parts.append(cut(pieces, low, start, end))
    joined: Delayed = delayed(_join)(parts)
    return joined


@functools.cache
def _client() -> Client:
    return Client()


def _run(method: str, options: dict[str, Any], x: object) -> Chunks:
    return _client().run(method, x, **options)


def _take(block: Any, size: int, start: int, end: int) -> Any:
    """A task of its own, so that only the margins travel between workers."""
    if len(block) != size:
        raise BadInputError(
            f"a block has {len(block)} elements, not {size}: call compute_chunk_sizes() first"
        )
    return block[start:end]


def _cut_span(
    method: str, options: dict[str, Any], parts: list[Any], origin: int, start: int, end: int
) -> Chunks:
    leading = max(parts, key=lambda part: getattr(part, "__array_priority__", 0))
    chunks = _run(method, options, concatenate_lookup.dispatch(type(leading))(parts))
    first, last = np.searchsorted(chunks.ends, [start - origin, end - origin], "right")
    return Chunks(method, chunks.device, chunks.ends[first:last] + origin, {})


def _join(parts: list[Chunks]) -> Chunks:
    devices = ",".join(sorted({part.device for part in parts}))
    return Chunks(parts[0].method, devices, np.concatenate([part.ends for part in parts]), {})
