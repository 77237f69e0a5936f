cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.process.base cimport YAW_AXIS, ProcessModel
from kbf_localization.sensors.faults cimport FaultMode, FaultModel
from kbf_localization.sensors.rates.rate_check cimport REVERSED, SOUND, TOO_SMALL, RateCheck

cdef double DEVIATION, LEAST_OFFSET, DWELL


@cython.final
cdef class CompassCheck:
    cdef object settings
    cdef public Py_ssize_t witnesses
    cdef ProcessModel motion
    cdef FaultMode disturbed
    cdef FaultModel offsets
    cdef RateCheck turns
    cdef double since, heard_at, turned, turn, surplus, innovation
    cdef public bint excluded
    cdef void restart(self)
    cdef bint admits(self, double reading, double innovation, double variance) except -1
    cdef void compare_turns(self, double span)
    cdef double doubt(self)
    cdef bint is_broken(self) noexcept
    cdef bint is_faulty(self) noexcept
    cdef bint is_lasting(self) noexcept
    cdef int save_or_restore(self, Snapshot snapshot) except -1
