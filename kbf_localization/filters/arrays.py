"""Memory that NumPy owns and compiled loops read through a pointer.

Typed memoryviews would do, but each module that names one takes several times as long to build.
"""

import cython
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Doubles = list[float]  # how mypy sees a `double*` or a C array
Indices = list[int]  # and a `Py_ssize_t*`


def doubles(array: Array) -> Doubles:
    """Point at a contiguous float64 array, which the caller keeps alive."""
    return cython.cast(cython.p_double, cython.cast(cython.size_t, array.ctypes.data))


def indices(array: NDArray[np.intp]) -> Indices:
    """Point at a contiguous intp array, which the caller keeps alive."""
    return cython.cast(cython.pointer(cython.Py_ssize_t), cython.cast(cython.size_t, array.ctypes.data))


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
            self.capacity = (self.length + extra) * 3 // 2
            larger = np.zeros(self.capacity)
            larger[: self.length] = self.array[: self.length]
            self.array = larger
            self.data = doubles(larger)
