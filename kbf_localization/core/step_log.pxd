cimport cython

from kbf_localization.core.arrays cimport Buffer
from kbf_localization.core.model cimport SparseJacobian

cdef enum:
    TRANSITION, SCALING, UPDATE, STATE_NOISE, MEASUREMENT_NOISE


@cython.final
cdef class StepLog(Buffer):
    cdef Py_ssize_t discarded
    cdef Py_ssize_t end(self) noexcept
    cdef void discard_before(self, Py_ssize_t position) noexcept
    cdef double* append(self, Py_ssize_t kind, Py_ssize_t length) except NULL
    cdef int transition(self, SparseJacobian rows) except -1
    cdef int scaling(self, Py_ssize_t state, double factor) except -1
    cdef int update(
        self, SparseJacobian rows, double* cross, Py_ssize_t size, double innovation, double variance, double evidence
    ) except -1
    cdef int noise(self, Py_ssize_t kind, Py_ssize_t source, double variance, Py_ssize_t state) except -1


cdef Py_ssize_t write_row(double* body, Py_ssize_t at, SparseJacobian rows, Py_ssize_t row) noexcept
