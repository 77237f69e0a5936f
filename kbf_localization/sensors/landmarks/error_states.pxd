cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.core.ekf cimport Ekf
from kbf_localization.core.model cimport FIXED
from kbf_localization.core.noise_estimation cimport NoiseEstimator, Noise
from kbf_localization.models.measurement.range_bearing cimport DRIFT, LANDMARK, OWN_BIAS, RangeBearingModel

cdef double DRIFT_LENGTH, DRIFT_TIME


@cython.final
cdef class LandmarkErrorStates:
    cdef NoiseEstimator noise_estimator
    cdef readonly RangeBearingModel model
    cdef readonly Noise white, drift, wander
    cdef bint learn
    cdef Py_ssize_t column
    cdef readonly double bias_variance
    cdef void select(self, Py_ssize_t first) noexcept
    cdef void deselect(self) noexcept
    cdef double square(self, Ekf kalman, double reading) except -1.0
    cdef void age(self, double elapsed, double travelled)
