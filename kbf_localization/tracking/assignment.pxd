cimport cython

from kbf_localization.core.arrays cimport Arena, Buffer

cdef enum:
    NOBODY = -1


@cython.final
cdef class Assignment(Arena):
    cdef readonly Py_ssize_t capacity
    cdef Py_ssize_t rows, reached, settled
    cdef Buffer pairs
    cdef Py_ssize_t* start
    cdef Py_ssize_t* column_of
    cdef Py_ssize_t* row_of
    cdef Py_ssize_t* came_from
    cdef Py_ssize_t* frontier
    cdef double* row_price
    cdef double* column_price
    cdef double* distance
    cpdef void clear(self, Py_ssize_t columns)
    cpdef void offer(self, Py_ssize_t column, double cost)
    cpdef void end_row(self)
    cpdef Py_ssize_t partner(self, Py_ssize_t row) noexcept
    @cython.locals(column=Py_ssize_t, leaver=Py_ssize_t)
    cdef void place(self, Py_ssize_t root) noexcept
    @cython.locals(column=Py_ssize_t, entry=Py_ssize_t)
    cdef void relax(self, Py_ssize_t row, double length) noexcept
    @cython.locals(column=Py_ssize_t)
    cdef Py_ssize_t settle_nearest(self, double limit) noexcept
    cdef void reprice(self, Py_ssize_t root, double length) noexcept
