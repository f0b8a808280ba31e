"""Chunks, as NumPy arrays."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
import numpy.typing as npt

from gpuchunk import _native
from gpuchunk._dtypes import Array
from gpuchunk._errors import Error
from gpuchunk._options import TAKES_BYTES

if TYPE_CHECKING:
    import pandas as pd

# By gpuchunk_column_type. The others are hashes.
_NUMBER_TYPES = {0: np.dtype("u8"), 1: np.dtype("f8")}


class Column(NamedTuple):
    type: int
    is_per_item: bool
    entries: Array

    def spell(self) -> list[str]:
        return _native.spell_hashes(self.entries, self.type, self.entries.shape[1])


def _read_columns(columns: "list[_native.Column]") -> dict[str, Column]:
    return {
        name: Column(
            kind,
            bool(is_per_item),
            np.frombuffer(data, _NUMBER_TYPES[kind])
            if kind in _NUMBER_TYPES
            else np.frombuffer(data, "u1").reshape(-1, entry_size),
        )
        for name, kind, is_per_item, entry_size, data in columns
    }


class _Field:
    """A column as an attribute."""

    def __init__(self, name: str, origin: str) -> None:
        self.name, self.origin = name, origin

    def column_of(self, chunks: "Chunks") -> Column:
        if self.name not in chunks._columns:
            raise AttributeError(f"these chunks have no {self.name}: it comes with {self.origin}")
        return chunks._columns[self.name]

    @overload
    def __get__(self, chunks: None, _: object) -> "_Field": ...
    @overload
    def __get__(self, chunks: "Chunks", _: object) -> Array: ...
    def __get__(self, chunks: "Chunks | None", _: object) -> "_Field | Array":
        return self if chunks is None else self.column_of(chunks).entries


class Chunks:
    """Chunk i is `[starts[i], ends[i])`. Iterating gives those pairs."""

    min = _Field("min", "stats=True")
    max = _Field("max", "stats=True")
    mean = _Field("mean", "stats=True")
    variance = _Field("variance", "stats=True")
    missing = _Field("missing", "stats=True")
    weight = _Field("weight", "budget()")
    active = _Field("active", "budget(active=...)")
    digests = _Field("digest", "fastcdc() and xet()")

    def __init__(
        self,
        method: str,
        device: str,
        ends: npt.NDArray[np.int64],
        columns: dict[str, Column],
        start: int = 0,
    ) -> None:
        self.method = method
        self.device = device
        self.ends = ends
        self._columns = columns
        self._start = start

    @property
    def starts(self) -> npt.NDArray[np.int64]:
        return np.concatenate(([self._start], self.ends))[:-1]

    @property
    def lengths(self) -> npt.NDArray[np.int64]:
        return self.ends - self.starts

    @property
    def length(self) -> int:
        """How far into the input the chunks reach."""
        return int(self.ends[-1]) if len(self.ends) else self._start

    @property
    def file_hash(self) -> str:
        column = self._columns.get("file_hash")
        if column is None or not len(column.entries):
            raise AttributeError("file_hash comes with the last chunks of xet()")
        return column.spell()[0]

    def hex_digests(self) -> list[str]:
        """The digests as their own tools spell them."""
        return Chunks.digests.column_of(self).spell()

    def split(self, x: Any) -> list[Any]:
        """A view of `x`, the input, for each chunk."""
        if self.method in TAKES_BYTES and not hasattr(x, "__cuda_array_interface__"):
            is_array = hasattr(x, "__array__")
            x = np.ravel(x).view("u1") if is_array else memoryview(x).cast("B")
        elif isinstance(x, bytes | bytearray):
            raise TypeError("the chunks count numbers: give an array, as from numpy.frombuffer()")
        if len(x) != self.length:
            raise ValueError(f"the chunks cover {self.length} elements, but this has {len(x)}")
        by_position = getattr(x, "iloc", x)
        return [by_position[start:end] for start, end in self]

    def to_pandas(self) -> "pd.DataFrame":
        """A row for each chunk: start, end and the method's columns, with digests in hex."""
        import pandas as pd

        table: dict[str, Any] = {"start": self.starts, "end": self.ends}
        for name, column in self._columns.items():
            if not column.is_per_item:
                table[name] = column.entries if column.type in _NUMBER_TYPES else column.spell()
        return pd.DataFrame(table)

    def __len__(self) -> int:
        return len(self.ends)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        ends = self.ends.tolist()
        return zip([self._start, *ends], ends, strict=False)

    def __repr__(self) -> str:
        return f"Chunks(method={self.method!r}, device={self.device!r}, ends={self.ends})"


def read_chunks(method: str, result: "_native.Result", start: int = 0) -> Chunks:
    device, ends, _, columns, _ = result
    return Chunks(method, device, np.frombuffer(ends, np.int64), _read_columns(columns), start)


class Batch(Sequence[Chunks]):
    """Each item's chunks. Asking for those of an item in `errors` raises its error."""

    def __init__(self, method: str, result: "_native.Result") -> None:
        self._all = read_chunks(method, result)
        self.device = self._all.device
        self.ends = self._all.ends
        self.counts = np.frombuffer(result[2], np.int64)
        self.errors: dict[int, Error] = dict(result[4])
        self._bounds = np.cumsum(self.counts)

    def __len__(self) -> int:
        return len(self.counts)

    @overload
    def __getitem__(self, index: int) -> Chunks: ...
    @overload
    def __getitem__(self, index: slice) -> list[Chunks]: ...
    def __getitem__(self, index: int | slice) -> Chunks | list[Chunks]:
        if isinstance(index, slice):
            return [self[item] for item in range(len(self))[index]]
        item = range(len(self))[index]
        if item in self.errors:
            raise self.errors[item].with_traceback(None)
        own = slice(self._bounds[item] - self.counts[item], self._bounds[item])
        columns = {
            name: column._replace(
                entries=column.entries[slice(item, item + 1) if column.is_per_item else own]
            )
            for name, column in self._all._columns.items()
        }
        return Chunks(self._all.method, self.device, self.ends[own], columns)

    def __repr__(self) -> str:
        return f"Batch({len(self)} items, {len(self.errors)} failed, device={self.device!r})"
