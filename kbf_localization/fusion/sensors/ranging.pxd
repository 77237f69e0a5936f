cimport cython

from kbf_localization.filters.angles cimport wrap
from kbf_localization.filters.arrays cimport doubles
from kbf_localization.filters.learning cimport Noise
from kbf_localization.filters.tape cimport Tape
from kbf_localization.fusion.finding.finder cimport FOUND, SEARCHING, Finder
from kbf_localization.fusion.motion cimport AXES, YAW_AXIS
from kbf_localization.fusion.estimate cimport Estimate
from kbf_localization.filters.model cimport FIXED
from kbf_localization.fusion.sensors.sensor cimport Sensor, stated
from kbf_localization.fusion.sensors.measure cimport Measure
from kbf_localization.fusion.sensors.slots cimport Slot, Slots
from kbf_localization.models.measurement cimport BEARING, POSITION, RANGE, Measurement
from kbf_localization.models.rotations cimport rotate
from kbf_localization.models.sighting cimport COMMON_BIAS, DEPTH, JITTER, LAG, LANDMARK, SCALE, Sighting

cdef double LONGEST_RANGE, HID, HIDB, HIDL, MISFIT, VAGUE_HEADING, BLOCKED_TIME, DETOUR, BEND, ONSET, MFP, ONM, NU, LEAST_TRUST


cdef class Ranging(Sensor):
    cdef readonly object landmarks
    cdef dict numbers
    cdef object map
    cdef double* positions
    cdef bint has_bearings, misfit
    cdef Finder finder
    cdef readonly Slots slots
    cdef readonly Measure ranges, bearings
    cdef Noise proportional, timing
    cdef double range, bearing, blocked_share, typical_square, strangers
    @cython.locals(landmark=Py_ssize_t)
    cdef str fuse(self, Measurement measurement)
    cdef void read(self, Measurement measurement, bint level) noexcept
    cdef void take_stated_noise(self, Measurement measurement)
    cdef Slot visit(self, Py_ssize_t landmark)
    cdef bint heading_is_vague(self) noexcept
    @cython.locals(landmark=Py_ssize_t, best=Py_ssize_t)
    cdef Py_ssize_t identify(self) except -2
    cdef object clue(self, Py_ssize_t landmark)
    cdef void displaced(self)
    cdef void add_unseen(self, Estimate estimate)
    cdef void aim(self, Sighting model, Py_ssize_t landmark)
    cdef str fuse_range(self, Slot slot)
    cdef double bend(self, Sighting model) noexcept
    cdef str fuse_bearing(self, Slot slot)
    cdef void remember(self, Tape tape)


cdef double chance_blocked(double prior, double residual, double variance) noexcept
