"""Chooses how a source reaches the daemon."""

import numpy as np

from gpuchunk import _native
from gpuchunk._connection import Connection
from gpuchunk._dtypes import Array
from gpuchunk._sources import PIECE_SIZE, HostArray, Source


def place_flags(connection: Connection, flags: Source | None) -> "_native.Place | None":
    """They come whole, and never from a file."""
    if isinstance(flags, HostArray):
        return np.ascontiguousarray(flags.array)
    return flags.locate(connection) if flags else None


def run_job(
    connection: Connection,
    options: _native.Handle,
    source: Source,
    sizes: Array | None,
    flags: Source | None,
) -> "_native.Result":
    active = place_flags(connection, flags)
    place = source.locate(connection)
    size = source.size or 0
    if place is None:
        place = source.whole()
    if place is None and source.is_in_memory and size <= PIECE_SIZE:
        place = source.copy_to(np.empty(size, "u1"))
    where = (None, 0, size) if place is None else place
    job = _native.start(connection.handle, options, source.element.name, where, sizes, active)
    try:
        if place is None:
            for piece in source.pieces():
                _native.write(job, piece)
        return _native.finish(job)
    finally:
        del job  # a traceback would keep it running
