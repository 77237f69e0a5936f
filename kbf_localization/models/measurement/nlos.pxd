cimport cython

from kbf_localization.core.snapshot cimport Snapshot

cdef double BLOCKED_TIME, MEAN_EXCESS_RANGE, SHORTEST_DETOUR, ONSET, FREEDOM, SHARE_GAIN


@cython.final
cdef class NlosModel:
    cdef public double share
    cdef double density
    cdef double predict(self, double chance, double elapsed) noexcept
    cdef double weigh(self, double prior, double innovation, double variance) noexcept
    cdef void count(self, double chance) noexcept
    cdef int save_or_restore(self, Snapshot snapshot) except -1
