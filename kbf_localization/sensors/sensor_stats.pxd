cimport cython

from kbf_localization.records.measurement cimport Measurement

cdef Py_ssize_t RECENT, SAMPLE_EVERY


@cython.final
cdef class SensorStats:
    cdef readonly Py_ssize_t heard, received, fused, gaps
    cdef readonly dict dropped, dropped_at
    cdef readonly str last_reason
    cdef readonly double first_heard, last_heard, recent_drops, patience, longest_gap
    cdef readonly object samples
    cdef void hear(self, Measurement measurement)
    cpdef bint is_gap(self, double silence) noexcept
    cdef void judge(self, str reason)
