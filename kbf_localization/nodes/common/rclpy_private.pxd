cdef class RawSubscription:
    cdef readonly long long taken, lost
    cdef object _node, _type, _feed, _sequence, _subscription, _take, _wait_set
    cdef Py_ssize_t _depth
    cpdef drain(self, list arrivals)
    cpdef deliver(self)
    cdef _count(self, Py_ssize_t count, sequence)
