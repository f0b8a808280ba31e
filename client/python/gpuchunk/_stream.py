"""Input that arrives in pieces."""

import threading
from collections.abc import Mapping
from typing import Any, Self

from gpuchunk import _native
from gpuchunk._connection import Connection
from gpuchunk._dtypes import parse_dtype
from gpuchunk._inputs import read_flags, read_input
from gpuchunk._options import make_options
from gpuchunk._results import Chunks, read_chunks
from gpuchunk._transport import place_flags


class Stream:
    """Made by `Client.stream`. One thread may write while another takes."""

    def __init__(self, connection: Connection, method: str, given: Mapping[str, Any]) -> None:
        self._method = method
        self._dtype = given.get("dtype")
        self._reached = 0
        self._taking = threading.Lock()
        self._job: _native.Handle | None = _native.start(
            connection.handle,
            make_options(method, given),
            None if self._dtype is None else parse_dtype(self._dtype)[0].name,
            (None, 0, 0),
            None,
            place_flags(connection, read_flags(given.get("active"))),
        )

    def write(self, x: object) -> None:
        """Adds to the input, and returns once `x` may be changed."""
        source = read_input(x, self._method, self._dtype)
        try:
            for piece in source.pieces():
                _native.write(self._open_job(), piece)
        except BaseException:
            self.close()  # nobody knows how much of it was sent
            raise

    def take(self) -> Chunks | None:
        """The chunks that have arrived since the last take, or None. It does not wait."""
        if not self._taking.acquire(blocking=False):
            return None  # they go to the thread that is taking or finishing
        try:
            result = _native.take(self._open_job())
            return None if result is None else self._continue(result) or None
        finally:
            self._taking.release()

    def finish(self) -> Chunks:
        """Ends the input, and returns the chunks not yet taken. Only then has the job succeeded."""
        with self._taking:
            try:
                return self._continue(_native.finish(self._open_job()))
            finally:
                self.close()

    def close(self) -> None:
        """Cancels the job, unless it has finished."""
        self._job = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open_job(self) -> _native.Handle:
        if self._job is None:
            raise ValueError("the stream is closed")
        return self._job

    def _continue(self, result: "_native.Result") -> Chunks:
        chunks = read_chunks(self._method, result, self._reached)
        self._reached = chunks.length
        return chunks
