cimport cython

from kbf_localization.core.snapshot cimport Snapshot

cdef double LONGEST_BURST, FROZEN_TRAVEL, LARGEST_BIAS


@cython.final
cdef class LandmarkHealth:
    cdef readonly Py_ssize_t misfits, repeats, bias_resets, steady_count
    cdef bint too_short, was_short, excluded
    cdef readonly double distrust, offset, last_range, repeated_from
    cdef double fitted_at, steady_since, steady_from, steady_at
    cdef void clear(self) noexcept
    cdef void reset(self) noexcept
    cdef bint frozen(self, double reading, double distance) noexcept
    @cython.locals(jumped=bint)
    cdef void follow_offset(self, double innovation, double variance, double now, double distance) noexcept
    cdef bint biased(self, double now, double distance) noexcept
    cdef void judge(self, bint misfit, bint outvoted, double now) noexcept
    cpdef bint distrusted(self) noexcept
    cpdef bint lasting(self, double now) noexcept
    cdef int save_or_restore(self, Snapshot snapshot) except -1
