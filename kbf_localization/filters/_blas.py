"""SciPy's BLAS, for matrices that are stored by rows. BLAS reads them by columns, and so sees their transposes.

It is looked up on first use, since a `cimport` would need SciPy to build and load it with this module. Sizes are passed
as 64-bit integers, which on a little-endian processor also suit a BLAS that reads 32.
"""

from typing import Any

import cython

from kbf_localization.core.arrays import Doubles

if not cython.compiled:
    from cpython.pycapsule import PyCapsule_GetName, PyCapsule_GetPointer

    Dot = Gemv = Gemm = Trsm = Any


class Blas:
    def __init__(self) -> None:
        self.dot, self.gemv = cython.cast(Dot, routine("ddot")), cython.cast(Gemv, routine("dgemv"))
        self.gemm, self.trsm = cython.cast(Gemm, routine("dgemm")), cython.cast(Trsm, routine("dtrsm"))

    def squares(self, values: Doubles, count: int) -> float:
        """In pieces, since for a long sum OpenBLAS would wake its threads."""
        total, step = 0.0, 1
        while count:
            piece, by = min(count, 8192), cython.address(step)
            count -= piece
            start = cython.address(values[count])
            total += self.dot(cython.address(piece), start, by, start, by)
        return total

    def apply(self, y: Doubles, A: Doubles, x: Doubles, rows: int, columns: int) -> None:
        """y = A x"""
        one, zero, step = 1.0, 0.0, 1
        m, n, by = cython.address(rows), cython.address(columns), cython.address(step)
        self.gemv(b"T", n, m, cython.address(one), A, n, x, by, cython.address(zero), y, by)

    def multiply(
        self, C: Doubles, kept: float, factor: float, A: Doubles, B: Doubles, turns: Any, rows: int, terms: int,
        columns: int,
    ) -> None:  # fmt: skip
        """C = kept C + factor A B, each entry a sum of `terms`. `turns` has a T to transpose A or B, else an N."""
        m, k, n = cython.address(rows), cython.address(terms), cython.address(columns)
        a, b = m if turns[0] == ord("T") else k, k if turns[1] == ord("T") else n
        self.gemm(turns + 1, turns, n, m, k, cython.address(factor), B, b, A, a, cython.address(kept), C, n)

    def solve(self, L: Doubles, B: Doubles, rows: int, columns: int) -> None:
        """B = L⁻¹B, where L is a lower triangle."""
        one, m, n = 1.0, cython.address(rows), cython.address(columns)
        self.trsm(b"R", b"U", b"N", b"N", n, m, cython.address(one), L, m, B, n)


def routine(name: str) -> Any:
    from scipy import LowLevelCallable
    from scipy.linalg import cython_blas

    capsule = LowLevelCallable.from_cython(cython_blas, name).function
    return PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule))
