cdef double CONFIRM, LONGEST_PERIOD


cdef class StampMonitor:
    cdef readonly object settings
    cdef double configured_delay
    cdef bint on_receipt
    cdef readonly bint trusted, frozen, restamped
    cdef double received, seen, period, newest, lead
    cdef readonly double delay, offset, last
    cdef double repeated_since, dissent_since
    cdef readonly long long dissent, strays
    cdef long long repeats, delays

    cdef void note(self, double stamp, double received, double now) noexcept
    cdef bint stuck(self, double now, double duration) noexcept
    cdef bint live(self, double now) noexcept
    cdef void accept(self, double stamp, double received) noexcept
    cdef void record_delay(self, double delay) noexcept
    cdef bint disagree(self, double offset, double now, double tolerance) noexcept
