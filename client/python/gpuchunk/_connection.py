"""One process's connection."""

import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from gpuchunk import _native
from gpuchunk._attachments import Attachments
from gpuchunk._dtypes import Array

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
