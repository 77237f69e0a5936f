cimport cython

from kbf_localization.core.snapshot cimport Snapshot

cdef double LEAST_VARIANCE, LEAST_DENSITY, TREND_TIME, REST_TIME, CREEP


@cython.final
cdef class RateStatistics:
    cdef readonly double noise_variance, process_noise_density, trend, denoised_rate, last
    cdef double limit, max_slew, offered, before_last, accepted_at, creep, least, most, quiet_since
    cdef Py_ssize_t streak, count
    cdef bint plausible(self, double reading, double stamp, double interval) except -1
    cdef void accept(self, double reading, double stamp) noexcept
    cdef void watch_for_rest(self, double reading, double stamp, double share) noexcept
    cdef double steady(self) noexcept
    cdef double slope(self) noexcept
    cdef bint at_rest(self) noexcept
    cdef int save_or_restore(self, Snapshot snapshot) except -1
