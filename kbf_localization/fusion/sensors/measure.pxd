cimport cython

from kbf_localization.filters.learning cimport Learner, Noise
from kbf_localization.models.sighting cimport DRIFT, OWN_BIAS, Sighting

cdef double DRIFT_LENGTH, DRIFT_TIME


@cython.final
cdef class Measure:
    cdef Learner learner
    cdef readonly Sighting model
    cdef readonly Noise white, drift, wander
    cdef bint learn
    cdef Py_ssize_t column
    cdef readonly double bias_variance
    cdef void select(self, Py_ssize_t first) noexcept
    cdef void age(self, double elapsed, double travelled) noexcept
