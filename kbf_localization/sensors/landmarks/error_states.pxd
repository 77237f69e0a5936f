cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.core.ekf cimport Extended
from kbf_localization.core.model cimport FIXED
from kbf_localization.core.noise_estimation cimport Learner, Noise
from kbf_localization.models.measurement.range_bearing cimport DRIFT, OWN_BIAS, Sighting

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
