"""Cuts sequences into chunks through a gpuchunkd daemon. Start with `Client`."""

from gpuchunk import _native
from gpuchunk._client import Client, Device, Status
from gpuchunk._errors import (
    BadInputError,
    BadParameterError,
    BadRegionError,
    BusyError,
    CancelledError,
    DeadlineError,
    DeniedError,
    DeviceFailedError,
    DisconnectedError,
    DrainingError,
    Error,
    NoDeviceError,
    NoMemoryError,
    ReadError,
    TimedOutError,
    TooLargeError,
    UnknownMethodError,
    UnreachableError,
)
from gpuchunk._results import Batch, Chunks
from gpuchunk._stream import Stream

__version__ = _native.version
__all__ = [
    "BadInputError",
    "BadParameterError",
    "BadRegionError",
    "Batch",
    "BusyError",
    "CancelledError",
    "Chunks",
    "Client",
    "DeadlineError",
    "DeniedError",
    "Device",
    "DeviceFailedError",
    "DisconnectedError",
    "DrainingError",
    "Error",
    "NoDeviceError",
    "NoMemoryError",
    "ReadError",
    "Status",
    "Stream",
    "TimedOutError",
    "TooLargeError",
    "UnknownMethodError",
    "UnreachableError",
]
