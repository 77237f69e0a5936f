cimport cython

from kbf_localization.core.arrays cimport doubles, indices
from kbf_localization.core.step_log cimport StepLog
from kbf_localization.core.model cimport SparseJacobian
from kbf_localization.core.snapshot cimport Snapshot

cdef extern from *:
    ctypedef void Wide "WIDE void"  # setup.py defines WIDE
    ctypedef double* Unshared "double* __restrict"  # spares a loop its checks for overlap

cdef double LEAST_REMAINDER


@cython.final
cdef class Gaussian:
    cdef readonly Py_ssize_t size
    cdef readonly object x, P
    cdef public StepLog step_log
    cdef object work, listed
    cdef Py_ssize_t* considered
    cdef Py_ssize_t considering
    cdef double* mean
    cdef double* covariance
    cdef double* cross
    cdef double* scratch
    cdef double projected
    cpdef void resize(self, Py_ssize_t size)
    cpdef Py_ssize_t add(self, double mean, double variance) except -1
    cpdef double variance(self, Py_ssize_t state) noexcept
    cpdef void add_variance(self, Py_ssize_t state, double variance) noexcept
    cdef int scale(self, Py_ssize_t state, double factor) except -1
    cpdef int reset(self, Py_ssize_t state, double mean, double variance) except -1
    cdef int propagate(self, SparseJacobian rows) except -1
    cdef double project(self, SparseJacobian rows) noexcept
    cdef void consider(self, Py_ssize_t state) noexcept
    cdef int correct(self, SparseJacobian rows, double innovation, double variance, double evidence) except -1
    cdef void multiply(self, SparseJacobian rows, Py_ssize_t row, double* product) noexcept
    cdef void save_or_restore(self, Snapshot snapshot)


cdef void add_scaled(double* total, double* term, double factor, Py_ssize_t count) noexcept
cdef void subtract_outer(double* matrix, double* vector, Py_ssize_t n) noexcept
cdef Wide subtract_from_four(
    Unshared first, Unshared second, Unshared third, Unshared fourth, Unshared vector, Py_ssize_t row, Py_ssize_t n
) noexcept
cdef Wide combine(
    Unshared total, double* matrix, Py_ssize_t n, Py_ssize_t* rows, double* weights, Py_ssize_t count
) noexcept
cdef double dot(SparseJacobian rows, Py_ssize_t row, double* vector) noexcept
