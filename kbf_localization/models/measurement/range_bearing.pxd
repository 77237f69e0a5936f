from kbf_localization.core.model cimport Model
from kbf_localization.core.so3 cimport compose, cross, exponential, rotate, rotate_back

cdef enum:
    PLACE = 0
    TURN = 3
    LANDMARK = 6
    LAG = 9
    JITTER, SCALE, DEPTH, COMMON_BIAS, OWN_BIAS, DRIFT, SWAY
    SIGHTING_ARITY = 18


cdef class RangeBearingModel(Model):
    cdef public double[3] offset
    cdef public double[9] facing, reference
    cdef public double[6] rates
    cdef public double off_axis
    cdef public bint level, lens
    cdef double[9] map_R_base
    cdef double[3] arm, line, seen
    cdef double distance
    cdef void evaluate(self)
    cdef void differentiate(self)
