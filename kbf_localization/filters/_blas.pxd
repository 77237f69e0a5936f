cimport cython
from cpython.pycapsule cimport PyCapsule_GetName, PyCapsule_GetPointer

ctypedef const char* Flag
ctypedef Py_ssize_t* Size
ctypedef double* Numbers
ctypedef double (*Dot)(Size, Numbers, Size, Numbers, Size) noexcept
ctypedef void (*Gemv)(Flag, Size, Size, Numbers, Numbers, Size, Numbers, Size, Numbers, Numbers, Size) noexcept
ctypedef void (*Gemm)(
    Flag, Flag, Size, Size, Size, Numbers, Numbers, Size, Numbers, Size, Numbers, Numbers, Size
) noexcept
ctypedef void (*Trsm)(Flag, Flag, Flag, Flag, Size, Size, Numbers, Numbers, Size, Numbers, Size) noexcept


@cython.final
cdef class Blas:
    cdef Dot dot
    cdef Gemv gemv
    cdef Gemm gemm
    cdef Trsm trsm
    @cython.locals(step=Py_ssize_t, piece=Py_ssize_t)
    cdef double squares(self, double* values, Py_ssize_t count) noexcept
    @cython.locals(step=Py_ssize_t)
    cdef void apply(self, double* y, double* A, double* x, Py_ssize_t rows, Py_ssize_t columns) noexcept
    cdef void multiply(
        self, double* C, double kept, double factor, double* A, double* B, Flag turns,
        Py_ssize_t rows, Py_ssize_t terms, Py_ssize_t columns,
    ) noexcept
    cdef void solve(self, double* L, double* B, Py_ssize_t rows, Py_ssize_t columns) noexcept


cdef void* routine(str name) except NULL
