"""Inputs in files, which a local daemon reads by itself."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gpuchunk import _native
from gpuchunk._dtypes import Array, Element
from gpuchunk._errors import BadInputError
from gpuchunk._sources import PIECE_SIZE, HostArray, Source

if TYPE_CHECKING:
    from gpuchunk._connection import Connection


class _Descriptor:
    def __init__(self, path: str) -> None:
        self.number = -1
        self.number = os.open(path, os.O_RDONLY)

    def __del__(self) -> None:
        if self.number >= 0:
            os.close(self.number)


class RawFile(Source):
    """It is opened only when it is read, so that a batch may have any number."""

    def __init__(self, path: str, element: Element) -> None:
        self.path, self.element = path, element
        status = os.stat(path)
        # The files of /proc and /sys have no blocks, and sizes that say nothing.
        is_regular = stat.S_ISREG(status.st_mode) and (status.st_blocks or status.st_size > 1 << 16)
        self.size = status.st_size if is_regular else None

    def locate(self, connection: "Connection") -> "_native.Place | None":
        if self.size is None or not connection.is_local:
            return None
        self._file = _Descriptor(self.path)
        return self._file.number, 0, os.fstat(self._file.number).st_size

    def pieces(self) -> Iterator[Array]:
        with open(self.path, "rb", buffering=0) as file:
            while piece := file.read(PIECE_SIZE):
                yield np.frombuffer(piece, "u1")


class MappedArray(HostArray):
    """A numpy.memmap. Its attributes do not follow slicing or renaming, but the kernel's do."""

    def locate(self, connection: "Connection") -> "_native.Place | None":
        if self.array.nbytes < PIECE_SIZE or self.whole() is None or not connection.is_local:
            return None
        address = self.array.ctypes.data
        for line in os.fsdecode(Path("/proc/self/maps").read_bytes()).split("\n")[:-1]:
            span, access, offset, _, inode, *path = line.split(maxsplit=5)
            start, end = (int(edge, 16) for edge in span.split("-"))
            if start <= address <= end - self.array.nbytes and access.endswith("s"):
                try:
                    self._file = _Descriptor(path[0])
                except OSError:
                    return None
                status = os.fstat(self._file.number)
                if stat.S_ISREG(status.st_mode) and status.st_ino == int(inode):
                    return self._file.number, int(offset, 16) + address - start, self.array.nbytes
        return None


def is_npy(path: str) -> bool:
    """Looking into a pipe would consume it."""
    if not stat.S_ISREG(os.stat(path).st_mode):
        return path.lower().endswith(".npy")
    with open(path, "rb") as file:
        return file.read(6) == np.lib.format.MAGIC_PREFIX


def map_npy(path: str) -> Array:
    try:
        array: Array = np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise BadInputError(f"{path} is cut off, or is no array of numbers: {error}") from None
    return array
