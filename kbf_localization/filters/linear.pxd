cimport cython

from kbf_localization.filters.arrays cimport doubles
from kbf_localization.filters.extended cimport Extended
from kbf_localization.filters.model cimport Model, Rows


cdef class Linear(Model):
    cdef double* matrix
    cdef void evaluate(self)
    cdef void differentiate(self)


@cython.locals(model=Linear, rows=Rows)
cpdef void predict(Extended kalman, F, Q)
@cython.locals(model=Linear)
cpdef void update(Extended kalman, z, H, R)
