cimport cython

from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.sensors.rates.statistics cimport RateStatistics

cdef double LEAST, MOST, TURNING, RACING, EVIDENCE, MEMORY, PAUSE, SETTLING_TURN, SUSPECT_SLIP, DISOWNED_SLIP


@cython.final
cdef class GyroOdometryCheck:
    cdef RateStatistics wheels
    cdef str gyro_name, wheels_name
    cdef double judged_at, held_until, held_for, product, square, turned, last, wheels_then, changed_at
    cdef Py_ssize_t repeats
    cdef bint proven, frozen, blames_wheels, was_noisy, wheels_raced
    cdef double factor(self) noexcept
    cdef bint opposed(self) noexcept
    cdef bint holds_wheels(self) noexcept
    cdef bint wheels_in_degrees(self) noexcept
    @cython.locals(agrees=bint)
    cdef bint holds_gyro(self, double reading, double noise_variance, double now) noexcept
    @cython.locals(differs=bint, unheeded=bint)
    cdef void watch_for_freezing(self, double reading, double noise_variance, double wheels, double now) noexcept
    cdef bint disowns(self, double slip)
    cdef int save_or_restore(self, Snapshot snapshot) except -1


cdef bint is_degrees(double factor) noexcept
