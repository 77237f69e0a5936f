cdef double AHEAD, LATE, BUCKET


cdef class ClockModel:
    cdef double tolerance
    cdef bint anchored, one_clock
    cdef double newest, newest_received, heard, hold
    cdef double anchor, anchor_received, rate
    cdef double best, best_received, opened, opened_received, slope, slope_before
    cdef double agreed
    cdef int disagreements

    cdef void start(self, double stamp, double received) noexcept
    cdef bint agrees(self, double stamp, double received) noexcept
    cdef double at(self, double received) noexcept
    cdef double latest_possible(self, double received) noexcept
    cdef void hear(self, double received, double period) noexcept
    cdef void follow(self, double stamp, double received) noexcept
    cdef void _close_bucket(self) noexcept
    cdef void shift(self, double step) noexcept
