cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_IsContiguous, PyBuffer_Release, PyObject_GetBuffer

from kbf_localization.core.arrays cimport Buffer
from kbf_localization.core.ukf cimport cholesky

cdef object NDARRAY, FLOAT64
cdef double TOLERANCE


cdef class CheckedArray(Buffer):
    cdef readonly str name
    cdef object default_value
    cdef bint holds_default
    cdef Py_ssize_t rows, columns, stride
    cdef double* load(self, value, Py_ssize_t rows, Py_ssize_t columns) except NULL
    cdef void load_steps(self, value, Py_ssize_t steps, Py_ssize_t rows, Py_ssize_t columns)
    cdef object shaped(self, value)
    @cython.locals(fits=bint)
    cdef bint copy(self, value, Py_ssize_t steps) except -1
    cdef void check(self, double* matrix)


cdef class Covariance(CheckedArray):
    cdef bint definite
    cdef Buffer work
    cdef object shaped(self, value)
    cdef void check(self, double* matrix)


cdef bint all_finite(double* values, Py_ssize_t count) noexcept
cdef Py_ssize_t entries(str name, value) except -1
cdef object exported(double* values, Py_ssize_t count)
