cimport cython

from kbf_localization.filters.gaussian cimport Gaussian
from kbf_localization.filters.model cimport Rows

cdef double SIZE_NOISE, LEAST_SHARE


@cython.final
cdef class Dynamics:
    cdef Py_ssize_t axes
    cdef bint boxes
    cdef double[4] noise
    cdef double speed, agility
    cdef Rows step, reading


@cython.final
cdef class Track:
    cdef Dynamics dynamics
    cdef tuple filters
    cdef Py_ssize_t id, source
    cdef double seen, doubt, score, usual, label, area
    cdef double[4] expected, spread
    cdef Gaussian axis(self, Py_ssize_t k)
    cdef void start(self, double* values)
    cdef void predict(self, double dt) noexcept
    cdef double distance(self, double* values) noexcept
    cdef double vagueness(self) noexcept
    cdef void correct(self, double* values) noexcept
    cdef void describe(self, double* position, double* velocity) noexcept
