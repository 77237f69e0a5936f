cimport cython

from kbf_localization.core.arrays cimport doubles
from kbf_localization.tracking.assignment cimport NOBODY, Assignment
from kbf_localization.tracking.detections cimport CAPACITY, Detections
from kbf_localization.tracking.track cimport Dynamics, Track

cdef double SUREST, OTHER_CLASS, UNPROVEN, WEAK, FADING, RECENT, TOLERANCE


@cython.final
cdef class Tracker:
    cdef readonly Detections detections
    cdef readonly Py_ssize_t confirmed
    cdef readonly double stamp
    cdef Dynamics dynamics
    cdef Assignment assignment
    cdef list tracks, spare, tops
    cdef object table
    cdef double* cells
    cdef Py_ssize_t width
    cdef double doubt, coast, timeout, gate
    @cython.locals(track=Track)
    cpdef update(self, double stamp, rows)
    cdef void make_room(self, Py_ssize_t capacity)
    @cython.locals(track=Track, kept=Py_ssize_t)
    cdef void end_tracks(self, double stamp)
    cdef double shortfall(self, Track track, Py_ssize_t index) noexcept
    cdef void offer(self, Track track)
    @cython.locals(track=Track)
    cdef void start_track(self, Py_ssize_t index)
    cdef void credit(self, Track track, Py_ssize_t index) noexcept
    @cython.locals(track=Track, count=Py_ssize_t, row=cython.p_double, velocity=cython.p_double)
    cdef report(self)
