cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.core.arrays cimport doubles
from kbf_localization.core.model cimport FIXED, SparseJacobian
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.global_localization.search_state cimport VERIFYING, FOUND
from kbf_localization.process.base cimport YAW_AXIS
from kbf_localization.sensors.landmarks.error_states cimport LandmarkErrorStates
from kbf_localization.sensors.landmarks.sensor cimport LONGEST_RANGE, MISFIT, YOUTH, LandmarkSensor
from kbf_localization.sensors.landmarks.active_states cimport Slot
from kbf_localization.records.measurement cimport Measurement
from kbf_localization.models.measurement.range_bearing cimport COMMON_BIAS, LANDMARK, OWN_BIAS, SCALE, RangeBearingModel


cdef class SlamSensor(LandmarkSensor):
    cdef object slam_map, waiting
    cdef bint novel
    cdef SparseJacobian tie, carry
    cdef str sight(self, Measurement measurement)
    cdef bint may_place(self) except -1
    cdef str meet(self, str name, Measurement measurement)
    cdef bint examine(self, Py_ssize_t landmark, test, Measurement measurement) except -1
    cdef object miss(self, LandmarkErrorStates measure, Py_ssize_t landmark)
    cdef void loosen(self, LandmarkErrorStates measure, double variance, bint afresh)
    cdef object place(self, str name, place, bint by_ranges)
    @cython.locals(along=Py_ssize_t, across=Py_ssize_t, first=Py_ssize_t, axis=Py_ssize_t)
    cdef void carry_heading(self, list firsts, double[::1] before)
    cdef void refresh(self, Py_ssize_t landmark)
    cdef void aim(self, RangeBearingModel model, Py_ssize_t landmark)
    cdef double spread(self, RangeBearingModel model) noexcept
    cdef object observation(self, Py_ssize_t landmark)
    cdef void count_unmatched(self, double square)
    cdef void judge(self, Slot slot)
    cdef void displaced(self)
    cdef void save_or_restore(self, Snapshot snapshot)
