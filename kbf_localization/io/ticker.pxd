cimport cython

cdef double MAX_SILENCE


@cython.final
cdef class Ticker:
    cdef double rate
    cdef object tick, write
    cdef readonly Py_ssize_t ticks, rows, messages
    cdef readonly double now
    cdef readonly list silences

    @cython.locals(number=double, due=double)
    cpdef run(self, messages, dict feeds)
