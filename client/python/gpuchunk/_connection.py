"""One process's connection, and the choice of transport."""

import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from gpuchunk import _native
from gpuchunk._cuda import Attachments
from gpuchunk._dtypes import Array
from gpuchunk._errors import Error
from gpuchunk._sources import PIECE_SIZE, HostArray, Source

T = TypeVar("T")

# Between these sizes, one copy into a shared buffer that is kept beats two through the socket.
STAGE_FROM = 128 << 10
STAGE_LIMIT = 64 << 20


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
        self._stage: Array = np.empty(0, "u1")
        self._stage_wanted = 0
        self._may_grow_stage = True
        self._stage_lock = threading.Lock()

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
        has_stage = place is None and self._repays_staging(source) and self._claim_stage(size)
        job = None
        try:
            if has_stage:
                place = source.copy_to(self._stage[:size])
            elif place is None:
                place = source.whole()
                if place is None and source.is_in_memory and size <= PIECE_SIZE:
                    place = source.copy_to(np.empty(size, "u1"))
            where = (None, 0, size) if place is None else place
            job = _native.start(self.handle, options, source.element.name, where, sizes, active)
            if place is None:
                for piece in source.pieces():
                    _native.write(job, piece)
            return _native.finish(job)
        finally:
            del job  # a traceback would keep it running
            if has_stage:
                self._stage_lock.release()

    def _repays_staging(self, source: Source) -> bool:
        if not STAGE_FROM <= (source.size or 0) <= STAGE_LIMIT:
            return False
        whole = source.whole()
        is_shared = whole is not None and _native.is_shared(self.handle, whole)
        return self.is_local and source.is_in_memory and not is_shared

    def _claim_stage(self, size: int) -> bool:
        """Takes the lock, unless the stage is in use or too small."""
        if size > self._stage_wanted:
            # Fresh shared memory costs more than one call saves, so it waits for a second.
            self._stage_wanted = 1 << (size - 1).bit_length()
            return False
        if not self._stage_lock.acquire(blocking=False):
            return False
        try:
            if len(self._stage) < size and self._may_grow_stage:
                self._stage = self.share(self._stage_wanted)
        except Error:
            self._may_grow_stage = False  # the socket still works when the daemon attaches no more
        finally:
            if not (fits := len(self._stage) >= size):
                self._stage_lock.release()
        return fits
