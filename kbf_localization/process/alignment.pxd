cimport cython

from kbf_localization.core.snapshot cimport Snapshot

cdef double FAST, SLOW, SHAKING, EVIDENCE, WRONG


@cython.final
cdef class InMotionAlignment:
    cdef double[4] fast, slow
    cdef double floor, shaking, energy, along, across
    cdef bint unproven
    cdef void start(self, double variance) noexcept
    cdef void restart(self) noexcept
    cdef double follow(self, double* accelerations, double speed, double dt) noexcept
    cdef int save_or_restore(self, Snapshot snapshot) except -1
