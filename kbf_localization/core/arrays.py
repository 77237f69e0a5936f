"""Memory that NumPy owns and compiled loops read through a pointer.

Typed memoryviews would do, but each module that names one takes several times as long to build.
"""

from typing import Any

import cython
import numpy as np
from numpy.typing import NDArray

if not cython.compiled:
    from cpython.buffer import PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer

Array = NDArray[np.float64]
Doubles = list[float]  # how mypy sees a `double*` or a C array
Indices = list[int]  # and a `Py_ssize_t*`


def address(array: NDArray) -> Any:
    """Several times as quick as `array.ctypes.data`."""
    view = cython.declare(Py_buffer)  # type: ignore[name-defined]  # noqa: F821
    PyObject_GetBuffer(array, cython.address(view), PyBUF_STRIDES)
    start = view.buf
    PyBuffer_Release(cython.address(view))
    return start


def doubles(array: Array) -> Doubles:
    """Point at a contiguous float64 array, which the caller keeps alive."""
    return cython.cast(cython.p_double, address(array))


def indices(array: NDArray[np.intp]) -> Indices:
    """Point at a contiguous intp array, which the caller keeps alive."""
    return cython.cast(cython.pointer(cython.Py_ssize_t), address(array))


class Arena:
    """Hands out zeroed memory that lives as long as it does."""

    def __init__(self) -> None:
        self.arrays: list[NDArray] = []

    def new_doubles(self, count: int) -> Doubles:
        self.arrays.append(np.zeros(count))
        return doubles(self.arrays[len(self.arrays) - 1])

    def new_indices(self, count: int) -> Indices:
        self.arrays.append(np.zeros(count, np.intp))
        return indices(self.arrays[len(self.arrays) - 1])


class Buffer:
    """A run of numbers that grows at its end. Growing moves `data`."""

    def __init__(self) -> None:
        self.array = np.zeros(64)
        self.data = doubles(self.array)
        self.capacity = 64
        self.length = 0

    def reserve(self, extra: int) -> None:
        if self.length + extra > self.capacity:
            larger = np.zeros((self.length + extra) * 3 // 2)
            larger[: self.length] = self.array[: self.length]
            self.array, self.capacity = larger, len(larger)
            self.data = doubles(larger)
