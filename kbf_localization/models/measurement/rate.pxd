from kbf_localization.core.model cimport Model

cdef enum:
    TRAVEL, RATE_SCALE, RATE_BIAS, RATE_VEER, RATE_ARITY


cdef class Rate(Model):
    cdef double interval, speed, known_scale, steady
    cdef void evaluate(self)
    cdef void differentiate(self)
