cimport cython
from libc.stdint cimport uint64_t

from kbf_localization.records.estimate cimport Estimate

cdef enum:
    LINE_SIZE = 2048

cdef bytes PAIRS
cdef uint64_t[16] UNITS
cdef int WIDEST
cdef double[603] TENS


@cython.final
cdef class LineBuffer:
    cdef char[LINE_SIZE] text
    cdef Py_ssize_t length
    cdef char separator

    cdef void put(self, char character) noexcept
    cdef int digits(self, uint64_t number, int width) except -1
    @cython.locals(encoded=bytes, character=char)
    cdef word(self, str word)
    @cython.locals(whole=uint64_t, fraction=uint64_t, size=double)
    cdef fixed(self, double value, int decimals)
    @cython.locals(exponent=int)
    cdef scientific(self, double value)
    cdef bytes finish(self)


@cython.final
cdef class RowWriter:
    cdef object write_csv, write_tum
    cdef LineBuffer csv, tum
    cdef bint spatial

    @cython.locals(axis=int)
    cpdef write(self, Estimate estimate)
