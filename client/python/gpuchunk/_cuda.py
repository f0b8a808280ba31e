"""Arrays on a GPU, which the daemon opens by their allocation's IPC handle."""

import math
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from gpuchunk import _cuda_driver as driver
from gpuchunk import _native
from gpuchunk._connection import Connection
from gpuchunk._dtypes import BFLOAT16, BYTE, Array, element_of
from gpuchunk._errors import BadInputError
from gpuchunk._sources import Source


def _is_contiguous(interface: dict[str, Any]) -> bool:
    step = np.dtype(interface["typestr"]).itemsize
    strides = interface.get("strides") or ()
    for length, stride in zip(reversed(interface["shape"]), reversed(strides), strict=False):
        if length > 1 and stride != step:
            return 0 in interface["shape"]
        step *= length
    return True


def _compact(x: Any) -> Any:
    """Has the array's own library gather it, on the GPU."""
    for name in ("contiguous", "copy"):
        if hasattr(x, name):
            compacted = getattr(x, name)()
            if _is_contiguous(compacted.__cuda_array_interface__):
                return compacted
    raise BadInputError("an array on a GPU must be contiguous")


class DeviceArray(Source):
    size: int

    def __init__(self, x: Any, interface: dict[str, Any], as_bytes: bool) -> None:
        if not _is_contiguous(interface):
            with driver.context_of(interface["data"][0]):
                driver.synchronize()  # the copy would not wait for other streams
            x = _compact(x)
            interface = x.__cuda_array_interface__
        dtype = np.dtype(interface["typestr"])
        if interface.get("mask") is not None or not (as_bytes or dtype.isnative):
            raise BadInputError("an array on a GPU must be little-endian, and have no mask")
        if dtype.itemsize == 2 and not as_bytes and str(getattr(x, "dtype", "")) == "bfloat16":
            self.element = BFLOAT16
        else:
            self.element = BYTE if as_bytes else element_of(dtype)
        self.array = x
        self.shape = tuple(interface["shape"])
        self.size = math.prod(self.shape) * dtype.itemsize
        self.address: int = interface["data"][0]
        # What the attachment lasts as long as: for a view, the array that it is of.
        self.owner = x.untyped_storage() if hasattr(x, "untyped_storage") else _base_of(x)

    def locate(self, connection: Connection) -> "_native.Place":
        if self.size == 0:
            return np.empty(0, "u1")
        with driver.context_of(self.address) as pointer:
            # PyTorch does not say which stream has work pending, and CuPy names only one.
            driver.synchronize()
            allocation = pointer.allocation
            if not pointer.has_ipc_handle:
                self._move_to_shareable_memory()
                allocation = driver.describe(self.address).allocation
            attachment = connection.attachments.get(
                connection.attach_cuda, self.address, allocation, self.owner
            )
        return attachment.buffer, self.address - attachment.base, self.size

    def _move_to_shareable_memory(self) -> None:
        """Expandable segments, stream-ordered pools and managed memory have no IPC handle."""
        self.owner = copy = _Copy(self.size)
        driver.copy(copy.address, self.address, self.size)
        self.address = copy.address

    def pieces(self) -> Iterator[Array]:
        raise BadInputError(
            "an array on a GPU cannot be streamed or be one of a list; for a batch, give one "
            "array with sizes="
        )


class _Copy:
    def __init__(self, size: int) -> None:
        self.address = driver.allocate(size)
        # The newest weak reference is told first, so the attachment goes before the memory does.
        weakref.finalize(self, driver.free, self.address)


def _base_of(x: Any) -> object:
    base = getattr(x, "base", None)
    return x if base is None else base
