cimport cython

from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.model cimport FIXED
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.sensors.landmarks.health cimport LandmarkHealth

cdef Py_ssize_t USUAL_SLOTS, MOST_SLOTS
cdef double STALE_AFTER, CHANCE_FIT, MOVED


@cython.final
cdef class Slot:
    cdef readonly Py_ssize_t landmark, first
    cdef readonly LandmarkHealth health
    cdef readonly double seen_at, seen_from, innovation
    cdef int save_or_restore(self, Snapshot snapshot) except -1


@cython.final
cdef class ActiveLandmarkStates:
    cdef Gaussian state
    cdef double bias_variance
    cdef bint located
    cdef readonly Py_ssize_t width, count, filed
    cdef readonly list slots
    cdef public list peers
    cdef readonly dict archive
    cdef object overwritten
    @cython.locals(slot=Slot)
    cdef Slot find(self, Py_ssize_t landmark)
    @cython.locals(slot=Slot, slots=ActiveLandmarkStates)
    cpdef list seen_since(self, double since)
    @cython.locals(slot=Slot, stalest=Slot)
    cdef Slot admit(self, Py_ssize_t landmark, double now)
    @cython.locals(slot=Slot, slots=ActiveLandmarkStates, odds=double)
    cdef double odds_against_pose(self, double since, double nlos_share, double within) except? -1
    @cython.locals(slot=Slot)
    cdef void reset(self)
    @cython.locals(slot=Slot)
    cdef void forget(self)
    cdef tuple bias(self, Py_ssize_t landmark)
    cdef tuple archived(self, Py_ssize_t landmark)
    cdef void file_away(self, Slot slot)
    @cython.locals(slot=Slot)
    cpdef dict biases(self)
    @cython.locals(slot=Slot)
    cdef void save_or_restore(self, Snapshot snapshot)
