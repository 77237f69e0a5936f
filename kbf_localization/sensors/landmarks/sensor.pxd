cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.core.model cimport FIXED
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.global_localization.search_state cimport VERIFYING, FOUND, SEARCHING, SearchState
from kbf_localization.sensors.landmarks.unseen_errors cimport add_unseen_errors
from kbf_localization.sensors.landmarks.base cimport RangeBearingSensor
from kbf_localization.sensors.landmarks.slip cimport SlipWatch, widen_along
from kbf_localization.sensors.landmarks.active_states cimport Slot
from kbf_localization.sensors.landmarks.range_units cimport UnitCheck
from kbf_localization.records.measurement cimport Measurement
from kbf_localization.models.measurement.range_bearing cimport COMMON_BIAS, JITTER, SCALE

cdef double LONGEST_RANGE, RANDOM_RANGE, LONGEST_SLIP, YOUTH, MISFIT, LEAST_MISFIT


cdef class LandmarkSensor(RangeBearingSensor):
    cdef SearchState relocalizer
    cdef readonly SlipWatch slip_watch
    cdef readonly UnitCheck units
    cdef object diagnosis
    cdef bint watches_slip, reports, misfit
    cdef double typical_square, unmatched
    cdef str fuse(self, Measurement measurement)
    @cython.locals(landmark=Py_ssize_t)
    cdef str sight(self, Measurement measurement)
    @cython.locals(landmark=Py_ssize_t, best=Py_ssize_t)
    cdef Py_ssize_t associate(self) except -2
    cdef void judge(self, Slot slot)
    cdef bint breaks_a_tie(self, Slot slot, double lately) except -1
    @cython.locals(cleared=bint)
    cdef void revise_bias(self, Slot slot, double bias, double lately)
    cdef void count_unmatched(self, double square)
    cdef str fuse_range(self, Slot slot)
    cdef str fuse_bearing(self, Slot slot)
    cdef void watch_for_slip(self, double innovation, double variance)
    cdef void displaced(self)
    cdef void add_consider_covariance(self, Estimate estimate)
    cdef void save_or_restore(self, Snapshot snapshot)
