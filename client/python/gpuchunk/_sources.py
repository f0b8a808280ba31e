"""What an input becomes: elements of one type, somewhere."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from gpuchunk import _native
from gpuchunk._connection import Connection
from gpuchunk._dtypes import Array, Element

# Converted pieces of this size are sent while they are still in the cache.
PIECE_SIZE = 1 << 20


class Source(ABC):
    element: Element
    size: int | None  # in bytes; a pipe has none
    is_in_memory = False  # the host's

    def locate(self, connection: Connection) -> "_native.Place | None":
        """Where it lies, if it need not go in pieces. That holds while this object lives."""
        return None

    def whole(self) -> Array | None:
        """Its memory, if that can be sent as it is."""
        return None

    @abstractmethod
    def pieces(self) -> Iterator[Array]:
        """Its bytes, in contiguous arrays that each hold until the next is asked for."""

    def copy_to(self, target: Array) -> Array:
        """Fills `size` bytes, and returns them."""
        at = 0
        for piece in self.pieces():
            target[at : at + piece.nbytes] = np.frombuffer(piece, "u1")
            at += piece.nbytes
        return target


class HostArray(Source):
    """Of any shape, strides and byte order, read row by row."""

    is_in_memory = True

    def __init__(self, array: Array, element: Element) -> None:
        self.array, self.element, self.size = array, element, array.nbytes

    def whole(self) -> Array | None:
        array = self.array
        return array if array.flags.c_contiguous and array.dtype.isnative else None

    def pieces(self) -> Iterator[Array]:
        if (whole := self.whole()) is not None:
            yield whole
            return
        iterate: Any = np.nditer  # its stubs misspell "contig"
        yield from iterate(
            self.array,
            ["external_loop", "buffered", "zerosize_ok"],
            [["readonly", "contig"]],
            [self.array.dtype.newbyteorder("<")],
            order="C",
            buffersize=max(PIECE_SIZE // self.array.itemsize, 1),
        )

    def copy_to(self, target: Array) -> Array:
        target.view(self.array.dtype.newbyteorder("<")).reshape(self.array.shape)[...] = self.array
        return target


class Joined(Source):
    """A batch's items, one after another."""

    def __init__(self, parts: list[Source], element: Element, size: int) -> None:
        self.parts, self.element, self.size = parts, element, size
        self.is_in_memory = all(part.is_in_memory for part in parts)

    def pieces(self) -> Iterator[Array]:
        """Gathers small items, since each write costs a system call."""
        gathered = bytearray()
        for part in self.parts:
            for piece in part.pieces():
                if gathered and len(gathered) + piece.nbytes > PIECE_SIZE:
                    yield np.frombuffer(gathered, "u1")
                    gathered = bytearray()
                if piece.nbytes >= PIECE_SIZE // 2 and not gathered:
                    yield piece
                else:
                    gathered += piece.tobytes()
        yield np.frombuffer(gathered, "u1")
