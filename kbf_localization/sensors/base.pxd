cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.core.ekf cimport Ekf
from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.noise_estimation cimport NoiseEstimator, Noise
from kbf_localization.core.model cimport Model
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.process.base cimport ProcessModel
from kbf_localization.records.measurement cimport Measurement
from kbf_localization.core.so3 cimport exponential

cdef double HUBER_THRESHOLD, LARGEST_SQUARE, UNMEASURED, LOG_TWO_PI


@cython.final
cdef class InnovationStats:
    cdef bint counting
    cdef readonly Py_ssize_t judged, count, within_3_sigma
    cdef readonly double squares, recent_square, log_likelihood
    cdef void add(self, double square, double variance, bint fused) noexcept


cdef class Sensor:
    cdef readonly object settings
    cdef readonly object terms
    cdef readonly InnovationStats innovations
    cdef public double gate
    cdef readonly double heard_at, period, evidence
    cdef readonly bint learn
    cdef readonly ProcessModel motion
    cdef Gaussian state
    cdef Ekf kalman
    cdef readonly NoiseEstimator noise_estimator
    cdef double[3] offset
    cdef double[9] base_R_sensor
    cdef str fuse(self, Measurement measurement)
    cdef double hear(self, double stamp) noexcept
    cpdef double overdue_at(self) except? -1
    @cython.locals(fused=bint)
    cdef double huber_variance(self, double innovation, double variance) noexcept
    cdef bint fuse_scalar(self, Model model, double reading, Noise noise, double amount) except -1
    cdef double lead(self) noexcept
    cdef void add_consider_covariance(self, Estimate estimate)
    cdef void displaced(self)
    cdef void save_or_restore(self, Snapshot snapshot)


cdef double stated(double variance) noexcept
