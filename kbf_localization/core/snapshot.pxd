cimport cython

from kbf_localization.core.arrays cimport Buffer


@cython.final
cdef class Snapshot(Buffer):
    cdef readonly bint playing
    cdef list constants
    cdef void record(self)
    cdef void play(self) noexcept
    cdef double number(self, double value) except? -1
    cdef Py_ssize_t count(self, Py_ssize_t value) except? -1
    cdef bint flag(self, bint value) except -1
    cdef object constant(self, value)
    cdef int numbers(self, double* values, Py_ssize_t count) except -1
