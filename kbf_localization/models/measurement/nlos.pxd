cimport cython

from kbf_localization.core.snapshot cimport Tape

cdef double BLOCKED_TIME, MEAN_DETOUR, SHORTEST_DETOUR, ONSET, FREEDOM, SHARE_GAIN


@cython.final
cdef class Blocking:
    cdef public double share
    cdef double density
    cdef double predict(self, double chance, double elapsed) noexcept
    cdef double weigh(self, double prior, double residual, double variance) noexcept
    cdef void count(self, double chance) noexcept
    cdef int remember(self, Tape tape) except -1
