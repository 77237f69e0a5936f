cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.core.ekf cimport Extended
from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.noise_estimation cimport Learner, Noise
from kbf_localization.core.model cimport Model
from kbf_localization.core.snapshot cimport Tape
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.process.base cimport Motion
from kbf_localization.process.calibration cimport Terms
from kbf_localization.records.measurement cimport Measurement
from kbf_localization.core.so3 cimport exponential

cdef double FULL_WEIGHT, LARGEST_SQUARE, UNMEASURED, LOG_TWO_PI


@cython.final
cdef class Residuals:
    cdef bint counting
    cdef readonly Py_ssize_t judged, count, within_3_sigma
    cdef readonly double squares, recent_square, log_likelihood
    cdef void add(self, double square, double variance, bint fused) noexcept


cdef class Sensor:
    cdef readonly object settings
    cdef readonly Terms terms
    cdef readonly Residuals residuals
    cdef public double gate
    cdef readonly double heard_at, period, misfit_factor, evidence
    cdef readonly bint learn
    cdef readonly Motion motion
    cdef Gaussian state
    cdef Extended kalman
    cdef readonly Learner learner
    cdef double[3] offset
    cdef double[9] base_R_sensor
    cdef str fuse(self, Measurement measurement)
    cdef double hear(self, double stamp) noexcept
    cpdef double overdue_at(self) except? -1
    @cython.locals(fused=bint)
    cdef double discount(self, double residual, double variance) noexcept
    cdef bint fuse_scalar(self, Model model, double reading, Noise noise, double amount) except -1
    cdef double lead(self) noexcept
    cdef void add_unseen(self, Estimate estimate)
    cdef void displaced(self)
    cdef void remember(self, Tape tape)


cdef double stated(double variance) noexcept
