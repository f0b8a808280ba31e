"""NumPy's number types, and the library's names for them."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
import numpy.typing as npt

from gpuchunk._errors import BadInputError

Array: TypeAlias = npt.NDArray[Any]


class Element(NamedTuple):
    name: str  # the library's
    storage: np.dtype[Any]  # little-endian

    def __str__(self) -> str:
        return "bfloat16" if self.name == "bf16" else self.storage.name


BFLOAT16 = Element("bf16", np.dtype("<u2"))
_ELEMENTS = {
    dtype.newbyteorder(order): Element(f"{dtype.kind}{8 * dtype.itemsize}", dtype)
    for dtype in map(np.dtype, ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"])
    for order in ("<", ">")
}
BYTE = _ELEMENTS[np.dtype(bool)] = _ELEMENTS[np.dtype("u1")]


def element_of(dtype: np.dtype[Any]) -> Element:
    if element := _ELEMENTS.get(dtype):
        return element
    if dtype.name == "bfloat16":
        return BFLOAT16
    raise BadInputError(f"the input must be integers or floats of up to 64 bits, not {dtype}")


def parse_dtype(dtype: npt.DTypeLike) -> tuple[Element, np.dtype[Any]]:
    """The element that `dtype=` names, and how it is stored. NumPy itself has no bfloat16."""
    if str(dtype) == "bfloat16":
        return BFLOAT16, BFLOAT16.storage
    parsed = np.dtype(dtype)
    element = element_of(parsed)
    return element, element.storage if element is BFLOAT16 else parsed
