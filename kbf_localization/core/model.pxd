cimport cython

from kbf_localization.core.arrays cimport Arena

cpdef enum:
    FIXED = -1


cdef class Model(Arena):
    cdef readonly Py_ssize_t arity, outputs
    cdef Py_ssize_t heading, replaced
    cdef bint angular
    cdef Py_ssize_t* index
    cdef double* argument
    cdef double* value
    cdef double* jacobian
    cdef double* spread
    cdef void evaluate(self)
    cdef void differentiate(self)


@cython.final
cdef class SparseJacobian(Arena):
    cdef Py_ssize_t count
    cdef Py_ssize_t* target
    cdef Py_ssize_t* start
    cdef Py_ssize_t* column
    cdef double* value
    cdef double* weight
    cdef void begin(self, Py_ssize_t target, double value) noexcept
    cdef void put(self, Py_ssize_t column, double weight) noexcept
    cdef void take(self, Model model, Py_ssize_t output, Py_ssize_t target) noexcept
