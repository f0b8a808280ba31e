"""The few calls of NVIDIA's driver that sharing memory takes. It is loaded on first use."""

import ctypes
import functools
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_int, c_size_t, c_uint64, c_void_p
from typing import NamedTuple

from gpuchunk._errors import BadRegionError, NoMemoryError

_OUT_OF_MEMORY = 2


class Pointer(NamedTuple):
    """What the driver knows of an address."""

    context: int
    memory_type: int
    allocation: int  # unlike an address, this is never used again
    gpu: int
    has_ipc_handle: int


# CUpointer_attribute for each field.
_ATTRIBUTES = (c_int * 5)(1, 2, 7, 9, 10)
_Values = c_uint64 * len(_ATTRIBUTES)  # as wide as the widest of them, and as a pointer


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(name: str, *arguments: object) -> None:
    if status := getattr(_library(), name)(*arguments):
        text = ctypes.c_char_p()
        _library().cuGetErrorString(status, byref(text))
        kind = NoMemoryError if status == _OUT_OF_MEMORY else BadRegionError
        raise kind(f"CUDA error {status} in {name}: {(text.value or b'unknown').decode()}")


def describe(address: int) -> Pointer:
    values = _Values()
    start = ctypes.addressof(values)
    places = _Values(*range(start, start + ctypes.sizeof(values), ctypes.sizeof(c_uint64)))
    _call("cuPointerGetAttributes", c_int(len(values)), _ATTRIBUTES, places, c_uint64(address))
    pointer = Pointer(*values)
    if not pointer.memory_type:
        raise BadRegionError(f"CUDA knows of no memory at {address:#x}")
    return pointer


@contextmanager
def context_of(address: int) -> Iterator[Pointer]:
    """Makes the memory's context current. Mapped and pooled memory has only a device."""
    pointer = describe(address)
    context, device = c_void_p(pointer.context), c_int()
    if not pointer.context:
        _call("cuDeviceGet", byref(device), c_int(pointer.gpu))
        _call("cuDevicePrimaryCtxRetain", byref(context), device)
    try:
        _call("cuCtxPushCurrent_v2", context)
        try:
            yield pointer
        finally:
            _call("cuCtxPopCurrent_v2", byref(context))
    finally:
        if not pointer.context:
            _call("cuDevicePrimaryCtxRelease_v2", device)


def synchronize() -> None:
    """Waits for every stream of the current context."""
    _call("cuCtxSynchronize")


def allocation_around(address: int) -> tuple[int, int]:
    base, size = c_uint64(), c_size_t()
    _call("cuMemGetAddressRange_v2", byref(base), byref(size), c_uint64(address))
    return base.value, size.value


def ipc_handle(base: int) -> bytes:
    handle = ctypes.create_string_buffer(64)
    _call("cuIpcGetMemHandle", byref(handle), c_uint64(base))
    return handle.raw


def allocate(size: int) -> int:
    address = c_uint64()
    _call("cuMemAlloc_v2", byref(address), c_size_t(size))
    return address.value


def free(address: int) -> None:
    with context_of(address):
        _call("cuMemFree_v2", c_uint64(address))


def copy(target: int, source: int, size: int) -> None:
    _call("cuMemcpy", c_uint64(target), c_uint64(source), c_size_t(size))
    synchronize()
