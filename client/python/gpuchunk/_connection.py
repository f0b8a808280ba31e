"""One process's connection, and the choice of transport."""

import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from gpuchunk import _native
from gpuchunk._cuda import Attachments
from gpuchunk._dtypes import Array
from gpuchunk._sources import PIECE_SIZE, HostArray, Source

T = TypeVar("T")


def interruptibly(call: Callable[..., T], *arguments: Any) -> T:
    """Ctrl-C cannot end a blocking call of the library, so another thread makes it."""
    results: list[T] = []
    errors: list[Exception] = []

    def work() -> None:
        try:
            results.append(call(*arguments))
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join()
    if errors:
        raise errors.pop()  # left there, it would form a cycle that keeps the connection open
    return results[0]


class Connection:
    def __init__(self, handle: _native.Handle) -> None:
        self.handle = handle
        self.process = os.getpid()
        self.is_local = _native.is_local(handle)
        self.attachments = Attachments()

    def share(self, size: int) -> Array:
        return np.frombuffer(interruptibly(_native.share, self.handle, size), "u1")

    def attach_cuda(self, ipc_handle: bytes, size: int) -> _native.Handle:
        return interruptibly(_native.attach_cuda, self.handle, ipc_handle, size)

    def place_flags(self, flags: Source | None) -> "_native.Place | None":
        """They come whole, and never from a file."""
        if isinstance(flags, HostArray):
            return np.ascontiguousarray(flags.array)
        return flags.locate(self) if flags else None

    def run(
        self, options: _native.Handle, source: Source, sizes: Array | None, flags: Source | None
    ) -> "_native.Result":
        active = self.place_flags(flags)
        place = source.locate(self)
        size = source.size or 0
        if place is None:
            place = source.whole()
        if place is None and source.is_in_memory and size <= PIECE_SIZE:
            place = source.copy_to(np.empty(size, "u1"))
        where = (None, 0, size) if place is None else place
        job = _native.start(self.handle, options, source.element.name, where, sizes, active)
        try:
            if place is None:
                for piece in source.pieces():
                    _native.write(job, piece)
            return _native.finish(job)
        finally:
            del job  # a traceback would keep it running
