cimport cython

cdef Py_ssize_t RECENT


@cython.final
cdef class Health:
    cdef readonly Py_ssize_t heard, received, fused
    cdef readonly dict dropped
    cdef readonly str last_reason
    cdef readonly double first_heard, last_heard, recent_drops
    cdef void hear(self, double received) noexcept
    cdef void judge(self, str reason)
