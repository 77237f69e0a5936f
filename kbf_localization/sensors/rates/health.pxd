cimport cython

from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.sensors.faults cimport FaultMode, FaultModel

cdef double SLIP_DWELL, LEAST_SCALE_ERROR, CLASH, AVERAGING_TIME, MEMORY, MOVING


cdef class RateHealth(FaultModel):
    cdef readonly FaultMode slip, scale
    cdef readonly double own, other, both, residual, disputed, agreed_for, clashed_for, clashed_at
    @cython.locals(clashes=bint)
    cdef bint weigh_rate(
        self, double innovation, double variance, double white, double expected, double interval
    ) except -1
    cdef void compare(self, double own, double other, double interval) noexcept
    cdef void take_blame(self, RateHealth accuser)
    cdef int save_or_restore(self, Snapshot snapshot) except -1


cdef void keep_from_zero(FaultMode mode, double least) noexcept
