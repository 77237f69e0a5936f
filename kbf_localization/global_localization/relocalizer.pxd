cimport cython

from kbf_localization.core.snapshot cimport Tape
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.process.base cimport Motion

cdef enum:
    FOUND, DOUBTING, PARKED, SEARCHING


@cython.final
cdef class Finder:
    cdef Motion motion
    cdef object landmarks, seed, count, foothold
    cdef readonly object found
    cdef readonly tuple trail
    cdef readonly Py_ssize_t phase, rounds, doubts, agreeing
    cdef bint odometry, compass, needs_heading, fresh, ever_found
    cdef double began_at, searched_at, calm_until
    cdef void enter(self, Py_ssize_t phase)
    cdef void doubt(self)
    cdef bint follow(self) except -1
    cdef void read(self, found, Estimate estimate)
    cdef void remember(self, Tape tape)
