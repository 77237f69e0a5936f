cimport cython

from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.process.base cimport ProcessModel

cdef enum:
    FOUND, VERIFYING, POSITION_ONLY, SEARCHING


@cython.final
cdef class Relocalizer:
    cdef ProcessModel motion
    cdef object landmarks, seed, count, position_prior
    cdef readonly object found
    cdef readonly tuple window
    cdef readonly Py_ssize_t phase, rounds, doubts, agreeing
    cdef bint odometry, compass, needs_heading, fresh, ever_found
    cdef double began_at, searched_at, calm_until
    cdef void enter(self, Py_ssize_t phase)
    cdef void doubt(self)
    cdef bint follow(self) except -1
    cdef void read(self, found, Estimate estimate)
    cdef void save_or_restore(self, Snapshot snapshot)
