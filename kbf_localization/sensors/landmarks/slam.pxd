from kbf_localization.core.angles cimport wrap
from kbf_localization.core.arrays cimport doubles
from kbf_localization.core.model cimport FIXED, Rows
from kbf_localization.core.snapshot cimport Tape
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.global_localization.relocalizer cimport DOUBTING, FOUND
from kbf_localization.process.base cimport AXES, YAW_AXIS
from kbf_localization.sensors.landmarks.error_states cimport Measure
from kbf_localization.sensors.landmarks.sensor cimport LONGEST_RANGE, MISFIT, YOUTH, Ranging
from kbf_localization.sensors.landmarks.active_states cimport Slot
from kbf_localization.records.measurement cimport Measurement
from kbf_localization.models.measurement.range_bearing cimport COMMON_BIAS, LANDMARK, OWN_BIAS, SCALE, Sighting


cdef class Mapper(Ranging):
    cdef object atlas, waiting
    cdef bint novel
    cdef Rows tie
    cdef str sight(self, Measurement measurement)
    cdef bint may_place(self) except -1
    cdef str meet(self, str name, Measurement measurement)
    cdef bint examine(self, Py_ssize_t landmark, trial, Measurement measurement) except -1
    cdef object miss(self, Measure measure, Py_ssize_t landmark)
    cdef void loosen(self, Measure measure, double variance, bint afresh)
    cdef object place(self, str name, place, bint by_ranges)
    cdef void begin_map(self)
    cdef void refresh(self, Py_ssize_t landmark)
    cdef void aim(self, Sighting model, Py_ssize_t landmark)
    cdef double spread(self, Sighting model) noexcept
    cdef object clue(self, Py_ssize_t landmark)
    cdef void wonder(self, double square)
    cdef void judge(self, Slot slot)
    cdef void displaced(self)
    cdef void add_unseen(self, Estimate estimate)
    cdef void remember(self, Tape tape)
