cimport cython

from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.sensors.faults cimport FaultMode, FaultModel

cdef enum:
    REVERSED, TOO_LARGE, TOO_SMALL, UNSIGNED, OUTER_FRAME, FROZEN, UNEXPLAINED, SOUND

cdef double LEAST_RATE, ONSET, UPSET_RECOVERY, SHARE, FASTEST, SURE


cdef class RateCheck(FaultModel):
    cdef Py_ssize_t kinds, fault
    cdef double unsteady, gap, chance
    cdef double[3] before
    @cython.locals(mode=FaultMode, upset=FaultMode, change=double, size=double, told_size=double, gap=double)
    cdef bint compare(
        self, double* reported, double* reference, double* outer, double span, double floor, bint repeated
    ) except -1
    @cython.locals(mode=FaultMode, chance=double, most=double, likeliest=Py_ssize_t, sound=bint)
    cdef bint decide(self, double gap) except -1
    cdef int save_or_restore(self, Snapshot snapshot) except -1
