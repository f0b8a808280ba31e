from typing import Any, TypeAlias, final

import numpy.typing as npt

from gpuchunk._errors import Error

version: str

@final
class Handle:
    """A connection, options, a buffer or a job. It keeps alive what it depends on."""

# A handle that lends its bytes. Python 3.11 has no type for that.
Memory: TypeAlias = Any

# Contiguous memory, or a source with an offset and a size in bytes. The source is a buffer on a
# GPU, a file's descriptor, or None for a stream.
Place: TypeAlias = npt.NDArray[Any] | tuple[Handle | int | None, int, int]
# The name, the type, whether it is per item, the size of an entry, and the entries.
Column: TypeAlias = tuple[str, int, int, int, Memory]
# The device, the ends, each item's count of them, the columns, and the items that failed.
Result: TypeAlias = tuple[str, Memory, Memory, list[Column], list[tuple[int, Error]]]

def methods() -> list[tuple[str, int, list[tuple[str, Any]]]]:
    """Each one's name, whether it takes bytes, and its parameters' defaults."""

def is_text(head: bytes, width: int, /) -> bool: ...
def signatures() -> list[tuple[bytes, str]]:
    """What files that cannot be raw numbers begin with, and what each is."""

def options(method: str, device: str, deadline_ms: int, /) -> Handle: ...
def set_parameter(options: Handle, name: str, text: str, /) -> None: ...
def connect(
    address: str | None, key_file: str | None, timeout_ms: int, retries: int, /
) -> Handle: ...
def is_local(connection: Handle, /) -> bool: ...
def devices(connection: Handle, /) -> list[tuple[Any, ...]]: ...
def status(connection: Handle, /) -> tuple[Any, ...]: ...
def share(connection: Handle, size: int, /) -> Memory: ...
def attach_cuda(connection: Handle, ipc_handle: bytes, size: int, /) -> Handle: ...
def start(
    connection: Handle,
    options: Handle,
    dtype: str | None,
    input: Place,
    sizes: npt.NDArray[Any] | None,
    active: Place | None,
    /,
) -> Handle:
    """Memory within a shared buffer is read in place. Dropping the job cancels it."""

def write(job: Handle, memory: npt.NDArray[Any], /) -> None: ...
def take(job: Handle, /) -> Result | None:
    """Does not wait."""

def finish(job: Handle, /) -> Result: ...
def spell_hashes(entries: npt.NDArray[Any], type: int, entry_size: int, /) -> list[str]: ...
