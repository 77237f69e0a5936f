cimport cython

from kbf_localization.core.robust cimport student_density
from kbf_localization.core.snapshot cimport Snapshot

cdef Py_ssize_t STUCK_READINGS
cdef double STUCK_SQUARE


cdef class FaultMode:
    cdef public double onset, recovery, size, spread, walk, signature, chance, begun, age, mean, variance
    cpdef void clear(self)
    cdef double first_density(self, double innovation, double variance) noexcept
    cdef double weigh(self, double innovation, double variance) noexcept


cdef class FaultModel:
    cdef readonly list modes
    cdef public double healthy
    cdef readonly double held, held_for
    cdef readonly Py_ssize_t repeats
    cdef readonly bint stuck
    @cython.locals(mode=FaultMode)
    cpdef void clear(self)
    @cython.locals(mode=FaultMode, begun=double)
    cpdef void predict(self, double exposure)
    @cython.locals(mode=FaultMode)
    cpdef double weigh(self, double innovation, double variance) except -1
    @cython.locals(mode=FaultMode, total=double)
    cdef double normalize(self) except -1
    cpdef bint is_stuck(self, double reading, double expected, double variance) except -1
    @cython.locals(mode=FaultMode)
    cdef int save_or_restore(self, Snapshot snapshot) except -1
