cimport cython

from kbf_localization.core.snapshot cimport Tape

cdef double LONGEST_BURST, FROZEN_TRAVEL, LARGEST_BIAS


@cython.final
cdef class Conduct:
    cdef readonly Py_ssize_t misfits, repeats, adoptions, steady_count
    cdef bint too_short, was_short, convicted
    cdef readonly double distrust, offset, last_range, repeated_from
    cdef double fitted_at, steady_since, steady_from, steady_at
    cdef void clear(self) noexcept
    cdef void acquit(self) noexcept
    cdef bint frozen(self, double reading, double distance) noexcept
    @cython.locals(jumped=bint)
    cdef void follow_offset(self, double residual, double variance, double now, double distance) noexcept
    cdef bint biased(self, double now, double distance) noexcept
    cdef void judge(self, bint misfit, bint outvoted, double now) noexcept
    cpdef bint distrusted(self) noexcept
    cpdef bint lasting(self, double now) noexcept
    cdef int remember(self, Tape tape) except -1
