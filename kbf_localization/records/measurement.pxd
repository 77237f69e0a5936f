cimport cython

cpdef enum:
    LINEAR = 0
    ANGULAR = 3
    POSITION = 6
    ORIENTATION = 9
    RANGE = 0
    BEARING = 1
    ENTRIES = 13


cdef class Measurement:
    cdef public Py_ssize_t sensor
    cdef public double stamp, received
    cdef public str landmark
    cdef bytes packed
    cdef readonly double[13] values, variances
    cdef bint judged
    @cython.locals(twin=Measurement)
    cpdef Measurement copy(self)
