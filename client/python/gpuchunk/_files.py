"""Inputs in files, which a local daemon reads by itself."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gpuchunk import _native
from gpuchunk._connection import Connection
from gpuchunk._dtypes import BYTE, Array, Element
from gpuchunk._errors import BadInputError
from gpuchunk._sources import PIECE_SIZE, HostArray, Source

NPY_MAGIC = np.lib.format.MAGIC_PREFIX
_HEAD_SIZE = 1024
# Reading a smaller file takes less time than waking one of the daemon's readers.
_READ_HERE_LIMIT = 256 << 10
_SIGNATURES = _native.signatures()
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".json")


class _Descriptor:
    def __init__(self, path: str) -> None:
        self.number = -1
        self.number = os.open(path, os.O_RDONLY)

    def __del__(self) -> None:
        if self.number >= 0:
            os.close(self.number)


class RawFile(Source):
    """It is opened only when it is read, so that a batch may have any number."""

    element = BYTE

    def __init__(self, path: str) -> None:
        self.path = path
        status = os.stat(path)
        # The files of /proc and /sys have no blocks, and sizes that say nothing.
        is_regular = stat.S_ISREG(status.st_mode) and (status.st_blocks or status.st_size > 1 << 16)
        self.size = status.st_size if is_regular else None

    def locate(self, connection: Connection) -> "_native.Place | None":
        if self.size is not None and self.size <= _READ_HERE_LIMIT:
            return np.frombuffer(Path(self.path).read_bytes(), "u1")
        if self.size is None or not connection.is_local:
            return None
        self._file = _Descriptor(self.path)
        return self._file.number, 0, os.fstat(self._file.number).st_size

    def pieces(self) -> Iterator[Array]:
        with open(self.path, "rb", buffering=0) as file:
            while piece := file.read(PIECE_SIZE):
                yield np.frombuffer(piece, "u1")


class RawNumbers(RawFile):
    def __init__(self, path: str, element: Element, stored: np.dtype[Any]) -> None:
        super().__init__(path)
        self.element, self.stored = element, stored

    def locate(self, connection: Connection) -> "_native.Place | None":
        return super().locate(connection) if self.stored.isnative else None

    def pieces(self) -> Iterator[Array]:
        """A pipe's reads may end within a number."""
        rest = b""
        for number, piece in enumerate(super().pieces()):
            if number == 0:
                check_is_raw(self.path, piece[:_HEAD_SIZE].tobytes(), self.element)
            if self.stored.isnative:
                yield piece
            else:
                data = rest + piece.tobytes()
                values = np.frombuffer(data, self.stored, len(data) // self.stored.itemsize)
                rest = data[values.nbytes :]
                yield values.byteswap()
        if rest:
            raise BadInputError(f"{self.path} ends within a {self.element} value")


class MappedArray(HostArray):
    """A numpy.memmap. Its attributes do not follow slicing or renaming, but the kernel's do."""

    def locate(self, connection: Connection) -> "_native.Place | None":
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


def read_head(path: str) -> bytes:
    """Nothing for a pipe, which looking would consume."""
    if not stat.S_ISREG(os.stat(path).st_mode):
        return b""
    with open(path, "rb") as file:
        return file.read(_HEAD_SIZE)


def check_is_raw(path: str, head: bytes, element: Element | None) -> None:
    kinds = [kind for magic, kind in _SIGNATURES if head.startswith(magic)]
    width = element.storage.itemsize if element else 8
    if path.lower().endswith(_TEXT_SUFFIXES) or _native.is_text(head, width):
        kinds.append("text")
    if kinds:
        raise BadInputError(f"{path} is {kinds[0]}, not raw numbers: load it with NumPy or pandas")


def map_npy(path: str) -> Array:
    if not os.path.isfile(path):
        raise BadInputError(f"{path} is no regular file: load it with NumPy")
    try:
        array: np.memmap[Any, Any] = np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise BadInputError(f"{path} is cut off, or is no array of numbers: {error}") from None
    if os.path.getsize(path) > array.offset + array.nbytes:
        raise BadInputError(f"{path} has more data after its array, as if saved to repeatedly")
    return array
