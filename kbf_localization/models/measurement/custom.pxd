cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.core.model cimport FIXED, Model

cdef enum:
    MOTION = 12

cdef double STEP


cdef class CustomModel(Model):
    cdef object kind, own, state
    cdef tuple names
    cdef Py_ssize_t output
    cdef double* here
    cdef double* there
    cdef void locate(self, double* s)
    cdef void select(self, Py_ssize_t output)
    cdef object pick(self, result)
    cdef void evaluate(self)
    @cython.locals(centre=double, rise=double)
    cdef double slope(self, str name) except? -1
    cdef list slopes(self)
    @cython.locals(slope=double)
    cdef void differentiate(self)
