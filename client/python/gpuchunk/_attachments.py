"""The allocations on GPUs that a connection has attached."""

import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from gpuchunk import _cuda_driver as driver
from gpuchunk import _native

# Takes an IPC handle and a size.
_Attach = Callable[[bytes, int], _native.Handle]


@dataclass
class _Attachment:
    buffer: _native.Handle
    base: int


class Attachments:
    """Attaching is slow, but holds the memory. So it lasts as long as the arrays that were used."""

    def __init__(self) -> None:
        self._by_allocation = weakref.WeakValueDictionary[int, _Attachment]()
        self._by_owner: dict[int, tuple[weakref.ref[object], _Attachment]] = {}

    def get(self, attach: _Attach, address: int, allocation: int, owner: object) -> _Attachment:
        attachment = self._by_allocation.get(allocation)
        if attachment is None:
            base, size = driver.allocation_around(address)
            buffer = attach(driver.ipc_handle(base), size)
            attachment = self._by_allocation[allocation] = _Attachment(buffer, base)
        key = id(owner)
        if key in self._by_owner and self._by_owner[key][1] is attachment:
            return attachment
        own = weakref.ref(self)

        def forget(_: object) -> None:
            if attachments := own():
                attachments._by_owner.pop(key, None)

        with suppress(TypeError):  # it allows no weak reference
            self._by_owner[key] = weakref.ref(owner, forget), attachment
        return attachment
