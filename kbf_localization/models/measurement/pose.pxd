from kbf_localization.core.model cimport Model
from kbf_localization.core.so3 cimport compose, exponential, rotate

cdef enum:
    TURN = 3
    LAG = 6
    FAST_DRIFT, SLOW_DRIFT, HEADING_OFFSET, STEP, PLACEMENT_ARITY


cdef class PoseModel(Model):
    cdef public double[3] offset
    cdef public double[9] reference, base_R_map
    cdef public double[6] rates
    cdef public double gain
    cdef Py_ssize_t axis
    cdef double[3] arm
    cdef double[9] error
    cpdef void select(self, Py_ssize_t axis)
    cdef void evaluate(self)
    cdef void differentiate(self)
