from kbf_localization.core.model cimport Model

cdef enum:
    SPEED, EARLIER_SPEED, CROSS_SPEED, TURN_RATE, EARLIER_TURN_RATE, OFFSET, ACCELERATION_ARITY


cdef class Acceleration(Model):
    cdef double side, interval, along, across
    cdef void evaluate(self)
    cdef void differentiate(self)
