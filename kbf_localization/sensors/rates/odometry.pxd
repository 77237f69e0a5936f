cimport cython

from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.process.base cimport AXES, YAW_AXIS
from kbf_localization.sensors.rates.base cimport RateSensor
from kbf_localization.sensors.rates.twist_check cimport TwistCheck
from kbf_localization.sensors.base cimport UNMEASURED
from kbf_localization.records.measurement cimport ANGULAR, LINEAR, ORIENTATION, POSITION, Measurement
from kbf_localization.core.so3 cimport cross, twist_between

cdef Py_ssize_t TRUSTED_TWISTS


cdef class Odometry(RateSensor):
    cdef double[7] baseline
    cdef Py_ssize_t twists
    cdef bint differenced
    cdef double[6] moved
    cdef bint[3] unstated
    cdef list checks
    @cython.locals(check=TwistCheck, refuted=bint, oriented=bint)
    cdef bint pose_refutes_twist(self, Measurement measurement) except -1
    cdef bint clock_has_stepped(self, Measurement measurement) except -1
    cdef bint stands_in(self, Py_ssize_t axis) noexcept
    @cython.locals(filled=bint, has_twist=bint)
    cdef str fuse(self, Measurement measurement)
    cdef str fuse_difference(self, Measurement measurement)
    cdef void take_baseline(self, Measurement measurement) noexcept
    cdef void take_twist(self, double* values, double* variances) noexcept
    @cython.locals(check=TwistCheck)
    cdef void save_or_restore(self, Snapshot snapshot)


cdef double length_squared(double* vector, Py_ssize_t count) noexcept
