"""Turns what users have into sources."""

import mmap
import os
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
import numpy.typing as npt

from gpuchunk import _files
from gpuchunk._cuda import DeviceArray
from gpuchunk._dtypes import BFLOAT16, BYTE, Array, element_of, parse_dtype
from gpuchunk._errors import BadInputError, BadParameterError
from gpuchunk._options import TAKES_BYTES
from gpuchunk._sources import HostArray, Joined, Source

_NEEDS_DTYPE = "say what numbers it holds with dtype="


def _is_raw(x: object) -> bool:
    return isinstance(x, bytes | bytearray | mmap.mmap) or (
        isinstance(x, memoryview) and x.format in ("B", "c") and x.c_contiguous
    )


def _has_bytes(x: Any) -> bool:
    try:
        return hasattr(x, "__array__") or memoryview(x) is not None
    except TypeError:
        return False


def _with_gaps(x: Any, method: str) -> Array:
    """Missing values become NaN, for the methods that take floats."""
    is_masked = isinstance(x, np.ma.MaskedArray)
    missing = np.ma.getmaskarray(x) if is_masked else np.asarray(x.isna())
    storage = getattr(x.dtype, "numpy_dtype", None)
    if not missing.any():
        return np.asarray(x, storage)
    if method == "budget" or method in TAKES_BYTES:
        raise BadInputError(f"item {missing.argmax()} is missing, and {method} needs them all")
    if is_masked:
        element_of(x.dtype)
        return np.asarray(x.astype("f8").filled(np.nan))
    if storage is None or storage.kind not in "biuf":
        return np.asarray(x)
    return np.asarray(x.to_numpy("f8", na_value=np.nan))


def _to_array(x: Any, method: str) -> Array:
    if type(x) is np.ndarray:
        return x
    is_nullable = hasattr(x, "isna") and not isinstance(getattr(x, "dtype", None), np.dtype | None)
    if is_nullable or isinstance(x, np.ma.MaskedArray):
        return _with_gaps(x, method)
    return np.asarray(x, "i8" if isinstance(x, list | tuple | range) and not x else None)


def _check_shape(shape: tuple[int, ...], dimensions: int) -> None:
    if len(shape) != dimensions:
        raise BadInputError(
            f"the input must be one-dimensional, not of shape {shape}; pick a column, or give "
            "Client.batch() an array whose rows are series"
        )


def _read_raw(x: Any, dtype: npt.DTypeLike | None) -> Source:
    if dtype is None:
        raise BadParameterError(f"the input is plain bytes: {_NEEDS_DTYPE}")
    element, stored = parse_dtype(dtype)
    data = np.frombuffer(x, "u1")
    if data[: len(_files.NPY_MAGIC)].tobytes() == _files.NPY_MAGIC:
        raise BadInputError("these bytes are a .npy file, not raw numbers: load them with NumPy")
    if stored.isnative:
        return HostArray(data, element)  # a stream may be split anywhere
    if data.size % stored.itemsize:
        raise BadInputError(f"{data.size} bytes are not a whole number of {element} values")
    return HostArray(data.view(stored), element)


def _read_path(path: str, method: str, dtype: npt.DTypeLike | None) -> Source:
    if method in TAKES_BYTES:
        return _files.RawFile(path)
    head = _files.read_head(path)
    if head.startswith(_files.NPY_MAGIC) or path.lower().endswith(".npy"):
        return read_input(_files.map_npy(path), method, dtype)
    if dtype is None:
        _files.check_is_raw(path, head, None)
        raise BadInputError(f"{path} is not a .npy file. If it is raw, {_NEEDS_DTYPE}")
    element, stored = parse_dtype(dtype)
    _files.check_is_raw(path, head, element)
    return _files.RawNumbers(path, element, stored)


def _read_array(x: Any, method: str, dimensions: int) -> HostArray | DeviceArray:
    takes_bytes = method in TAKES_BYTES
    if interface := getattr(x, "__cuda_array_interface__", None):
        on_device = DeviceArray(x, interface, takes_bytes)
        if not takes_bytes:
            _check_shape(on_device.shape, dimensions)
        return on_device
    if takes_bytes and not _has_bytes(x):
        raise BadInputError(f"{method} takes bytes, an array or a path, not {type(x).__name__}")
    array = _to_array(x, method)
    kind = _files.MappedArray if isinstance(x, np.memmap) else HostArray
    if not takes_bytes:
        element = element_of(array.dtype)
        _check_shape(array.shape, dimensions)
        return kind(array, element)
    if array.dtype.hasobject:
        raise BadInputError(f"{method} takes bytes, and this array holds Python objects")
    return kind(array.view(f"V{array.itemsize}"), BYTE)


def _read_tensor(torch: Any, x: Any, method: str, dimensions: int) -> Source:
    """PyTorch exports no bfloat16, no 8-bit floats, and no tensor that has a gradient."""
    plain = x.detach().resolve_neg()
    is_bfloat16 = x.dtype == torch.bfloat16
    if is_bfloat16:
        plain = plain.view(torch.int16)
    elif x.element_size() == 1 and x.is_floating_point():
        if method not in TAKES_BYTES:
            raise BadInputError(f"the input holds {x.dtype}; convert it to float16 first")
        plain = plain.view(torch.uint8)
    source = _read_array(plain, method, dimensions)
    if is_bfloat16 and method not in TAKES_BYTES:
        source.element = BFLOAT16
    return source


def read_input(
    x: Any, method: str, dtype: npt.DTypeLike | None = None, dimensions: int = 1
) -> Source:
    takes_bytes = method in TAKES_BYTES
    if dtype is not None and takes_bytes:
        raise BadParameterError(f"{method} takes bytes, and so no dtype")
    source: Source
    if isinstance(x, np.ndarray):
        source = _read_array(x, method, dimensions)
    elif isinstance(x, str | os.PathLike):
        return _read_path(os.fsdecode(x), method, dtype)
    elif _is_raw(x):
        return HostArray(np.frombuffer(x, "u1"), BYTE) if takes_bytes else _read_raw(x, dtype)
    elif (torch := sys.modules.get("torch")) and isinstance(x, torch.Tensor):
        source = _read_tensor(torch, x, method, dimensions)
    else:
        source = _read_array(x, method, dimensions)
    if dtype is not None and (asked := parse_dtype(dtype)[0]) != source.element:
        raise BadParameterError(f"the input holds {source.element}, not {asked}; convert it first")
    return source


def read_flags(active: object) -> Source | None:
    if active is None:
        return None
    source = read_input(active, "budget", "u1" if _is_raw(active) else None)
    if source.element.storage.itemsize == 1:
        return source
    if not isinstance(source, HostArray):
        raise BadInputError(f"flags on a GPU must be booleans or bytes, not {source.element}")
    # The daemon names the first flag that is neither 0 nor 1, so none may wrap around to those.
    flags = source.array
    return HostArray(np.where((flags == 0) | (flags == 1), flags, 2).astype("u1"), BYTE)


def read_batch(
    items: Any, sizes: npt.ArrayLike | None, method: str, dtype: npt.DTypeLike | None
) -> tuple[Source, Array]:
    """The items as one source, and the size of each in bytes."""
    if sizes is not None:
        source = _sized(read_input(items, method, dtype))
        counts = np.asarray(sizes)
        if counts.ndim != 1 or counts.dtype.kind not in "iu" or (counts < 0).any():
            raise BadParameterError("sizes must be a list of lengths")
        return source, counts.astype("u8").clip(0, 1 << 60) * source.element.storage.itemsize
    if hasattr(items, "columns"):
        raise BadInputError("a table's series are its columns: give a list of those")
    if getattr(items, "ndim", 0) == 2:
        source = read_input(items, method, dtype, dimensions=2)
        return source, np.full(len(items), (source.size or 0) // max(len(items), 1), "u8")
    holds_numbers = getattr(getattr(items, "dtype", None), "kind", "f") in "biuf"
    is_series = holds_numbers and getattr(items, "ndim", 0) == 1
    if not isinstance(items, Iterable) or isinstance(items, str) or _is_raw(items) or is_series:
        raise BadInputError("a batch is a list of inputs, a 2-D array, or one input with sizes=")

    parts = [_sized(read_input(item, method, dtype)) for item in items]
    if not parts:
        raise BadParameterError("a batch must have at least one item")
    # An empty list has no type of its own.
    first = next((number for number, part in enumerate(parts) if part.size), 0)
    element = parts[first].element
    for number, part in enumerate(parts):
        if part.size and part.element != element:
            raise BadInputError(
                f"item {number} holds {part.element}, but item {first} holds {element}"
            )
    table = np.array([part.size for part in parts], "u8")
    return Joined(parts, element, int(table.sum())), table


def _sized(source: Source) -> Source:
    """A batch states its sizes first, so a pipe has to be read in advance."""
    if source.size is not None:
        return source
    return HostArray(
        np.frombuffer(b"".join(piece.tobytes() for piece in source.pieces()), "u1"), source.element
    )
