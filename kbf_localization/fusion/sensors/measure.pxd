cimport cython

from kbf_localization.filters.angles cimport wrap
from kbf_localization.filters.extended cimport Extended
from kbf_localization.filters.model cimport FIXED
from kbf_localization.filters.learning cimport Learner, Noise
from kbf_localization.models.sighting cimport DRIFT, OWN_BIAS, Sighting

cdef double MISPLACED_LENGTH


@cython.final
cdef class Measure:
    cdef Learner learner
    cdef readonly Sighting model
    cdef readonly Noise white, drift, wander
    cdef bint learn
    cdef Py_ssize_t column
    cdef readonly double bias_variance, drift_length, drift_time
    cdef void select(self, Py_ssize_t first) noexcept
    cdef void deselect(self) noexcept
    cdef double square(self, Extended kalman, double reading) except -1.0
    cdef void age(self, double elapsed, double travelled)
