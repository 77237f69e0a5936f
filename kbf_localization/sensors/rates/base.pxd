cimport cython

from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.core.model cimport FIXED
from kbf_localization.process.base cimport FORCE_AXIS, RATES
from kbf_localization.sensors.rates.rate_axis cimport RateAxis
from kbf_localization.sensors.base cimport UNMEASURED, Sensor

cdef double NOT_PROVIDED


cdef class RateSensor(Sensor):
    cdef readonly list rate_axes
    cdef bint gyro, wheeled, senses_rest
    cdef double[9] twist, twist_variance
    @cython.locals(unmeasured=bint)
    cdef void to_base(self, double* values, double* variances, Py_ssize_t first) noexcept
    @cython.locals(rate_axis=RateAxis, reason=str, at_rest=bint, heard=Py_ssize_t, overdue=bint, averaged=bint)
    cdef str fuse_twist(self, double stamp, bint spans_gaps)
    cdef bint stands_in(self, Py_ssize_t axis) noexcept
    @cython.locals(rate_axis=RateAxis, reason=str, frozen=bint)
    cdef str fuse_axes(self, double interval, bint at_rest)
    @cython.locals(rate_axis=RateAxis)
    cdef void save_or_restore(self, Snapshot snapshot)
