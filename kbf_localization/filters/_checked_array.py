"""The one way by which users' arrays reach compiled code: checked, and copied into memory of our own."""

from typing import Any

import cython
import numpy as np
from cython.cimports.libc.math import isfinite, sqrt
from cython.cimports.libc.string import memcpy

from kbf_localization.core.arrays import Array, Buffer, Doubles
from kbf_localization.errors import InputError
from kbf_localization.filters._validation import SKEW, finite, numbers, vector

if not cython.compiled:
    from cpython.buffer import PyBUF_RECORDS_RO, PyBuffer_IsContiguous, PyBuffer_Release, PyObject_GetBuffer

    from kbf_localization.core.ukf import cholesky

NDARRAY, FLOAT64, TOLERANCE = np.ndarray, np.dtype(np.float64), SKEW


class CheckedArray(Buffer):
    """A named matrix, or with no columns a vector. Loading None gives the default, which is checked only once."""

    holds_default: bool
    rows: int
    columns: int

    def __init__(self, name: str, default: Any = None) -> None:
        super().__init__()
        self.name = name
        self.default_value = None if default is None else finite(name, default)

    def load(self, value: Any, rows: int, columns: int) -> Doubles:
        if value is None and self.holds_default and rows == self.rows and columns == self.columns:
            return self.data
        given = self.default_value if value is None else value
        if given is None:
            raise InputError(f"{self.name} is needed, and was not given")
        self.holds_default, self.rows, self.columns, self.stride = False, rows, columns, 0
        if not self.copy(given, 1):
            self.copy(self.shaped(given), 1)
        self.check(self.data)
        self.holds_default = value is None
        return self.data

    def load_steps(self, value: Any, steps: int, rows: int, columns: int) -> None:
        """One matrix for all steps, or a stack with one for each. Step k's is at `data[k * stride]`."""
        if value is None or numbers(self.name, value).ndim < 3:
            self.load(value, rows, columns)
            return
        self.holds_default, self.rows, self.columns, self.stride = False, rows, columns, rows * columns
        self.copy(finite(self.name, value, (steps, rows, columns)), steps)
        for step in range(steps):
            self.check(cython.address(self.data[step * self.stride]))

    def shaped(self, value: Any) -> Array:
        return finite(self.name, value, tuple([self.rows, self.columns] if self.columns else [self.rows]))

    def copy(self, value: Any, steps: int) -> bool:
        """Take an array that is already as it should be. Anything else is left to `shaped`, to mend or refuse."""
        count = steps * self.rows * max(self.columns, 1)
        self.reserve(count)
        if count == 1 and isinstance(value, float):
            self.data[0] = value
            return all_finite(self.data, 1)
        if type(value) is not NDARRAY or value.dtype != FLOAT64:
            return False
        view = cython.declare(Py_buffer)  # type: ignore[name-defined]  # noqa: F821
        PyObject_GetBuffer(value, cython.address(view), PyBUF_RECORDS_RO)
        fits = view.ndim == (1 if self.columns == 0 else 3 if self.stride else 2)
        fits = fits and view.shape[view.ndim - 1] == (self.columns or self.rows) and view.len == 8 * count
        fits = fits and PyBuffer_IsContiguous(cython.address(view), b"C")
        if fits:
            memcpy(self.data, view.buf, view.len)
        PyBuffer_Release(cython.address(view))
        return fits and all_finite(self.data, count)

    def check(self, matrix: Doubles) -> None:
        """Raise if the matrix is not of this slot's kind."""


class Covariance(CheckedArray):
    """Symmetric, with no negative variance in any direction, and if `definite` no zero. A number means that times I."""

    def __init__(self, name: str, default: Any = None, definite: bool = False) -> None:
        super().__init__(name, default)
        self.definite = definite
        self.work = Buffer()

    def shaped(self, value: Any) -> Array:
        array = finite(self.name, value)
        return array * np.eye(self.rows) if array.ndim == 0 else CheckedArray.shaped(self, array)

    def check(self, matrix: Doubles) -> None:
        """Factors the correlations, so that the states' units do not matter."""
        n = self.rows
        self.work.reserve(n * n + n)
        root, scale = self.work.data, cython.address(self.work.data[n * n])
        for i in range(n):
            variance = matrix[i * n + i]
            if variance < 0.0 or (variance == 0.0 and self.definite):
                raise InputError(f"{self.name} has a variance of {variance}, and should be positive")
            scale[i] = 1.0 / sqrt(max(variance, 1e-300))
            for j in range(i):
                root[i * n + j] = matrix[i * n + j] * scale[i] * scale[j]
                if abs(matrix[i * n + j] - matrix[j * n + i]) * scale[i] * scale[j] > TOLERANCE:
                    raise InputError(f"{self.name} should be symmetric, and differs at [{i}, {j}] and [{j}, {i}]")
            root[i * n + i] = 1.0 if self.definite else 1.0 + TOLERANCE
        cholesky(root, n)
        for i in range(n):
            if root[i * n + i] == 0.0:
                raise InputError(f"{self.name} should be positive definite: its correlations are too strong")


def checked_covariance(name: str, value: Any, size: int) -> Array:
    slot = Covariance(name)
    return exported(slot.load(value, size, size), size * size).reshape(size, size)


def all_finite(values: Doubles, count: int) -> bool:
    for i in range(count):
        if not isfinite(values[i]):
            return False
    return True


def entries(name: str, value: Any) -> int:
    """How long a vector is."""
    if isinstance(value, float):
        return 1
    return (type(value) is NDARRAY and value.size) or len(vector(name, value))


def exported(values: Doubles, count: int) -> Array:
    """A new array of these numbers."""
    array = np.empty(count)
    view = cython.declare(Py_buffer)  # type: ignore[name-defined]  # noqa: F821
    PyObject_GetBuffer(array, cython.address(view), PyBUF_RECORDS_RO)
    memcpy(view.buf, values, view.len)
    PyBuffer_Release(cython.address(view))
    return array
