"""The library's and the daemon's errors, a class for each code that callers can act on."""


class Error(Exception):
    """`code` is stable, and `retryable` says whether the same call may succeed later."""

    code = "internal"
    retryable = False


class BadParameterError(Error, ValueError):
    code = "bad_parameter"


class UnknownMethodError(Error, ValueError):
    code = "unknown_method"


class BadInputError(Error, ValueError):
    code = "bad_input"


class BadRegionError(Error):
    code = "bad_region"


class TooLargeError(Error, ValueError):
    code = "too_large"


class DeniedError(Error, PermissionError):
    code = "denied"


class NoDeviceError(Error):
    code = "no_device"


class NoMemoryError(Error, MemoryError):
    code = "no_memory"


class ReadError(Error, OSError):
    code = "io"


class DeadlineError(Error, TimeoutError):
    code = "deadline"


class CancelledError(Error):
    code = "cancelled"


class BusyError(Error):
    code = "busy"


class DrainingError(Error):
    code = "draining"


class DeviceFailedError(Error):
    code = "device_failed"


class UnreachableError(Error, ConnectionError):
    code = "unreachable"


class DisconnectedError(Error, ConnectionError):
    code = "disconnected"


class TimedOutError(Error, TimeoutError):
    code = "timed_out"


_CLASSES = {kind.code: kind for kind in Error.__subclasses__()}


def make_error(code: str, message: bytes, retryable: int) -> Error:
    """The extension calls this. A long message may be cut off within a character."""
    error = _CLASSES.get(code, Error)(message.decode(errors="replace"))
    error.code, error.retryable = code, bool(retryable)
    return error
