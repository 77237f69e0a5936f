cimport cython

from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.core.so3 cimport from_quaternion, rotate, twist_between
from kbf_localization.records.measurement cimport ANGULAR, ORIENTATION, POSITION, Measurement
from kbf_localization.sensors.base cimport UNMEASURED
from kbf_localization.sensors.rates.rate_check cimport SOUND, TOO_LARGE, UNEXPLAINED, RateCheck

cdef double WINDOW, STRIDE, FLOOR


@cython.final
cdef class TwistCheck:
    cdef RateCheck rates
    cdef Py_ssize_t first
    cdef double since
    cdef double[7] start
    cdef double[3] travel, last
    cdef bint repeated
    cdef bint is_faulty(self) noexcept
    @cython.locals(length=double, moved=bint, found=bint)
    cdef bint add(self, Measurement measurement, double interval) except -1
    cdef bint is_measured(self, Measurement measurement, Py_ssize_t axis) noexcept
    cdef bint compare(self, Measurement measurement, double span) except -1
    cdef int save_or_restore(self, Snapshot snapshot) except -1
