cimport cython

from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.model cimport SparseJacobian

cdef double SIZE_NOISE, LEAST_SHARE


@cython.final
cdef class Dynamics:
    cdef Py_ssize_t axes
    cdef bint boxes
    cdef double[4] noise
    cdef double speed, agility
    cdef SparseJacobian step, reading


@cython.final
cdef class Track:
    cdef Dynamics dynamics
    cdef tuple filters
    cdef Py_ssize_t id, source
    cdef double seen, doubt, score, usual, label, area
    cdef double[4] expected, spread
    cdef Gaussian axis(self, Py_ssize_t k)
    cdef void start(self, double* values)
    cdef int predict(self, double dt) except -1
    cdef double distance(self, double* values) noexcept
    cdef double vagueness(self) noexcept
    cdef int correct(self, double* values) except -1
    cdef int describe(self, double* position, double* velocity) except -1
