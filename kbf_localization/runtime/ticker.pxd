cimport cython

from kbf_localization.records.estimate cimport Estimate


@cython.final
cdef class Ticker:
    cdef double rate
    cdef object tick, write, look
    cdef Py_ssize_t ticks_a_look
    cdef str status
    cdef readonly Py_ssize_t ticks, rows, messages
    cdef readonly double now
    cdef readonly list silences, statuses

    @cython.locals(number=double, due=double, estimate=Estimate)
    cpdef run(self, messages, dict feeds)
