from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.process.base cimport ProcessModel

cpdef enum:
    FOUND, VERIFYING, POSITION_ONLY, SEARCHING


cdef class SearchState:
    cdef public ProcessModel motion
    cdef public object found
    cdef public tuple window
    cdef public Py_ssize_t phase, rounds, doubts, agreeing
    cdef public bint odometry, compass, needs_heading, fresh, ever_found
    cdef public double began_at, searched_at, calm_until
    cpdef void enter(self, Py_ssize_t phase)
    cdef void doubt(self)
    cdef void save_or_restore(self, Snapshot snapshot)
