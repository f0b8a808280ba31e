"""The client."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, Self, Unpack

import numpy as np
import numpy.typing as npt

from gpuchunk import _native
from gpuchunk._connection import Connection, interruptibly
from gpuchunk._dtypes import Array
from gpuchunk._errors import BadParameterError
from gpuchunk._inputs import read_batch, read_flags, read_input
from gpuchunk._options import (
    BudgetOptions,
    FastcdcOptions,
    JobOptions,
    ShiftOptions,
    WindowOptions,
    make_options,
    milliseconds,
)
from gpuchunk._results import Batch, Chunks, read_chunks
from gpuchunk._stream import Stream
from gpuchunk._transport import run_job

_NO_RETRIES = -1


class Device(NamedTuple):
    """Strings that are not known are empty, and numbers 0. Memory is in bytes."""

    device: str
    name: str
    uuid: str
    capability: str
    valid: bool
    reason: str
    total_memory: int
    free_memory: int
    pool_memory: int
    threads: int


class Status(NamedTuple):
    """Counts are of all clients, since the daemon started. `reason` explains a poor `health`."""

    release: str
    health: str
    reason: str
    uptime: float
    connections: int
    jobs_active: int
    jobs_done: int
    jobs_failed: int
    input_bytes: int


class Client:
    """A connection to a daemon. With no address and none running, it starts a private one.

    Threads may share it. A forked or unpickled one connects anew. Each method takes an array, a
    series, a CUDA tensor, bytes or a path; `device` is "auto", "cpu", "gpu" or a GPU's number, and
    `deadline` is in seconds.
    """

    def __init__(
        self,
        address: str | None = None,
        *,
        key_file: str | os.PathLike[str] | None = None,
        timeout: float | None = None,
        retries: int | None = None,
    ) -> None:
        if retries is not None and retries < 0:
            raise BadParameterError(f"retries must not be negative, not {retries}")
        self._settings = (
            address,
            None if key_file is None else key_file and os.path.abspath(key_file),
            milliseconds("timeout", timeout),
            0 if retries is None else retries or _NO_RETRIES,
        )
        self._reopen = partial(
            Client, address, key_file=self._settings[1], timeout=timeout, retries=retries
        )
        self._connection: Connection | None = self._open()

    def window(self, x: object, /, **options: Unpack[WindowOptions]) -> Chunks:
        """Cuts a series after each jump that opens a volatile window."""
        return self.run("window", x, **options)

    def shift(self, x: object, /, **options: Unpack[ShiftOptions]) -> Chunks:
        """Cuts a series where its level or its spread changes."""
        return self.run("shift", x, **options)

    def budget(self, x: object, /, **options: Unpack[BudgetOptions]) -> Chunks:
        """Cuts integer weights into the longest runs that fit `budget`."""
        return self.run("budget", x, **options)

    def fastcdc(self, data: object, /, **options: Unpack[FastcdcOptions]) -> Chunks:
        """Cuts bytes by content, as FastCDC 2020 does."""
        return self.run("fastcdc", data, **options)

    def xet(self, data: object, /, **options: Unpack[JobOptions]) -> Chunks:
        """Cuts and hashes bytes as Hugging Face's Xet storage does."""
        return self.run("xet", data, **options)

    def run(self, method: str, x: object, /, **options: Any) -> Chunks:
        """Runs the method of that name."""
        checked = make_options(method, options)
        source = read_input(x, method, options.get("dtype"))
        flags = read_flags(options.get("active"))
        return read_chunks(method, run_job(self._connect(), checked, source, None, flags))

    def batch(
        self, method: str, items: object, /, sizes: npt.ArrayLike | None = None, **options: Any
    ) -> Batch:
        """Cuts many inputs in one job: a list, an array's rows, or one input in runs of `sizes`."""
        checked = make_options(method, options)
        source, table = read_batch(items, sizes, method, options.get("dtype"))
        flags = read_flags(options.get("active"))
        return Batch(method, run_job(self._connect(), checked, source, table, flags))

    def stream(self, method: str, /, **options: Any) -> Stream:
        """Starts a job whose input is written piece by piece. Numbers need a `dtype`."""
        return Stream(self._connect(), method, options)

    def buffer(self, shape: int | Sequence[int], dtype: npt.DTypeLike = "u1") -> Array:
        """A zeroed array in memory shared with the daemon, which reads it, or a slice, in place."""
        element = np.dtype(dtype)
        if element.hasobject:
            raise BadParameterError("a shared buffer cannot hold Python objects")
        size = np.broadcast_to(0, shape).size * element.itemsize
        return np.ndarray(shape, element, self._connect().share(max(size, 1)))

    def devices(self) -> list[Device]:
        """Each GPU of the daemon, and the CPU."""
        return [Device(*row) for row in interruptibly(_native.devices, self._connect().handle)]

    def status(self) -> Status:
        """The daemon's health, and what it has done."""
        return Status(*interruptibly(_native.status, self._connect().handle))

    def close(self) -> None:
        """The connection ends as soon as no call, stream or shared buffer needs it."""
        self._connection = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[object, tuple[()]]:
        return self._reopen, ()

    def _open(self) -> Connection:
        return Connection(interruptibly(_native.connect, *self._settings))

    def _connect(self) -> Connection:
        connection = self._connection
        if connection is None:
            raise ValueError("the client is closed")
        if connection.process != os.getpid():
            connection = self._connection = self._open()
        return connection
