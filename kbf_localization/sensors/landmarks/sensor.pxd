cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.core.model cimport FIXED
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.global_localization.search_state cimport VERIFYING, FOUND, SEARCHING, SearchState
from kbf_localization.sensors.landmarks.base cimport RangeBearingSensor
from kbf_localization.sensors.landmarks.active_states cimport Slot
from kbf_localization.sensors.landmarks.range_units cimport UnitCheck
from kbf_localization.records.measurement cimport RANGE, Measurement
from kbf_localization.sensors.base cimport stated
from kbf_localization.models.measurement.range_bearing cimport COMMON_BIAS, JITTER, SCALE

cdef double LONGEST_RANGE, RANDOM_RANGE, LONGEST_SLIP, YOUTH, MISFIT, KIDNAPPED, BIAS_DWELLS
cdef double MANOEUVRE, SUDDEN, SWERVE_TIME, LONGEST_SWERVE, LARGEST_BIAS, NOTABLE_BIAS, RESOLUTION
cdef Py_ssize_t FIRST_STEPS


cdef class LandmarkSensor(RangeBearingSensor):
    cdef SearchState relocalizer
    cdef readonly UnitCheck units
    cdef object diagnosis
    cdef bint watches_slip, reports
    cdef double unmatched, log_steps
    cdef Py_ssize_t steps
    cdef str fuse(self, Measurement measurement)
    @cython.locals(landmark=Py_ssize_t)
    cdef str sight(self, Measurement measurement)
    @cython.locals(landmark=Py_ssize_t, best=Py_ssize_t)
    cdef Py_ssize_t associate(self) except -2
    cdef void judge(self, Slot slot)
    @cython.locals(cleared=bint, lasting=bint)
    cdef void revise_bias(self, Slot slot, double bias, double lately)
    @cython.locals(axis=Py_ssize_t)
    cdef void allow_manoeuvre(self, double size)
    cdef void count_unmatched(self, double square)
    cdef str fuse_range(self, Slot slot)
    cdef void guess_noise(self, Slot slot, double innovation)
    cdef str fuse_bearing(self, Slot slot)
    cdef void displaced(self)
    cdef void save_or_restore(self, Snapshot snapshot)
