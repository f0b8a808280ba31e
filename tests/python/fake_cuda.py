"""A stand-in for libcuda, and for the arrays of CuPy and PyTorch.

Its allocations are shared buffers, so a real daemon reads the range that the package works out.
"""

import ctypes
import itertools
from dataclasses import dataclass

import numpy as np

from gpuchunk import _native

INVALID_VALUE, OUT_OF_MEMORY, INVALID_CONTEXT = 1, 2, 201
OWN_CONTEXT, PRIMARY_CONTEXT = 0x7F00_0000_1000, 0x7F00_0000_2000


@dataclass
class Allocation:
    id: int
    buffer: object
    memory: np.ndarray
    has_ipc: bool


def _store(reference, value):
    reference._obj.value = value


class Driver:
    def __init__(self, connection):
        self.connection = connection
        self.allocations = {}
        self.pending = []  # work that only a synchronisation finishes
        self.contexts = []
        self.retained = 0
        self.is_full = False
        self.ids = itertools.count(1 << 40)

    def allocate(self, size, has_ipc=True):
        buffer = _native.share(self.connection, size)
        memory = np.frombuffer(buffer, "u1")
        self.allocations[memory.ctypes.data] = Allocation(next(self.ids), buffer, memory, has_ipc)
        return memory

    def find(self, address):
        for base, allocation in self.allocations.items():
            if base <= address.value < base + len(allocation.memory):
                return allocation, address.value - base
        return None, 0

    def get_error_string(self, status, text):
        _store(text, b"made up")

    def pointer_get_attributes(self, count, attributes, places, address):
        allocation, _ = self.find(address)
        for i in range(count.value if allocation else 0):
            kind, value = {
                1: (ctypes.c_void_p, OWN_CONTEXT if allocation.has_ipc else None),
                2: (ctypes.c_uint, 2),
                7: (ctypes.c_ulonglong, allocation.id),
                9: (ctypes.c_int, 0),
                10: (ctypes.c_bool, allocation.has_ipc),
            }[attributes[i]]
            kind.from_address(places[i]).value = value

    def device_get(self, device, ordinal):
        _store(device, ordinal.value)

    def device_primary_ctx_retain(self, context, device):
        self.retained += 1
        _store(context, PRIMARY_CONTEXT)

    def device_primary_ctx_release_v2(self, device):
        self.retained -= 1

    def ctx_push_current_v2(self, context):
        assert context.value in (OWN_CONTEXT, PRIMARY_CONTEXT)
        self.contexts.append(context.value)

    def ctx_pop_current_v2(self, context):
        _store(context, self.contexts.pop())

    def ctx_synchronize(self):
        while self.pending and self.contexts:
            self.pending.pop(0)()
        return 0 if self.contexts else INVALID_CONTEXT

    def mem_get_address_range_v2(self, base, size, address):
        allocation, offset = self.find(address)
        _store(base, address.value - offset)
        _store(size, len(allocation.memory))

    def ipc_get_mem_handle(self, handle, base):
        handle._obj.raw = base.value.to_bytes(64, "little")
        return 0 if self.allocations[base.value].has_ipc else INVALID_VALUE

    def mem_alloc_v2(self, address, size):
        if self.is_full:
            return OUT_OF_MEMORY
        return _store(address, self.allocate(size.value).ctypes.data)

    def mem_free_v2(self, address):
        del self.allocations[address.value]

    def memcpy(self, target, source, size):
        (to, _), (origin, offset) = self.find(target), self.find(source)
        self.pending.append(lambda: np.copyto(to.memory, origin.memory[offset:][: size.value]))

    def __getattr__(self, name):
        """cuCtxSynchronize is ctx_synchronize."""
        plain = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)
        return object.__getattribute__(self, plain.removeprefix("cu_"))


class DeviceArray:
    """As CuPy's."""

    def __init__(self, driver, host, base=None):
        self.driver, self.host, self.base = driver, host, base
        self.ndim = host.ndim

    @classmethod
    def of(cls, driver, values, has_ipc=True):
        """It lies within a larger allocation, as in a pool, and is filled in the background."""
        memory = driver.allocate(values.nbytes + 1024, has_ipc)
        host = memory[512:-512].view(values.dtype).reshape(values.shape)
        driver.pending.append(lambda: np.copyto(host, values))
        return cls(driver, host)

    @property
    def __cuda_array_interface__(self):
        return self.host.__array_interface__

    def __len__(self):
        return len(self.host)

    def __getitem__(self, key):
        return DeviceArray(self.driver, self.host[key], self if self.base is None else self.base)

    def copy(self):
        """On another stream than the pending work, which it overtakes."""
        return DeviceArray.of(self.driver, self.host.copy())
