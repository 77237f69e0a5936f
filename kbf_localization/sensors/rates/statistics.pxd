cimport cython

from kbf_localization.core.snapshot cimport Tape

cdef double LEAST_JITTER, LEAST_AGILITY, TREND_TIME, REST_TIME, CREEP


@cython.final
cdef class Signal:
    cdef readonly double jitter, agility, trend, plateau
    cdef double limit, nimbleness, offered, last, before_last, accepted_at, creep, quiet_since
    cdef Py_ssize_t streak, count
    cdef bint plausible(self, double reading, double stamp, double interval) except -1
    cdef void accept(self, double reading, double stamp) noexcept
    cdef void watch_for_rest(self, double reading, double stamp, double share) noexcept
    cdef double steady(self) noexcept
    cdef double slope(self) noexcept
    cdef bint at_rest(self) noexcept
    cdef int remember(self, Tape tape) except -1
