cimport cython

from kbf_localization.core.arrays cimport Arena

cdef enum:
    CAPACITY = 2000
    STRIDE = 4

cdef object FLOAT
cdef double LARGEST, SMALLEST


@cython.final
cdef class Detections(Arena):
    cdef readonly Py_ssize_t axes, count, invalid
    cdef bint boxes, corners
    cdef double min_score, merge_overlap, merge_distance
    cdef double* values
    cdef double* score
    cdef double* label
    cdef double* weight
    cdef double* x
    cdef double* reach
    cdef Py_ssize_t* source
    @cython.locals(count=Py_ssize_t, width=Py_ssize_t, data=bytes, shape=tuple, raw=cython.p_char, numbers=cython.p_double)
    cdef void load(self, rows)
    cdef double* at(self, Py_ssize_t index) noexcept
    cdef bint read(self, double* row, Py_ssize_t width) except -1
    cdef void keep(self, Py_ssize_t source) noexcept
    cdef bint same(self, double* a, double* b) noexcept
    cdef void merge(self, Py_ssize_t kept, Py_ssize_t new) noexcept
    cdef void to_layout(self, double* values) noexcept


cdef double shared_length(double* a, double* b, Py_ssize_t axis) noexcept
