cimport cython

from kbf_localization.filters.angles cimport wrap
from kbf_localization.filters.arrays cimport doubles
from kbf_localization.filters.learning cimport Noise
from kbf_localization.filters.tape cimport Tape
from kbf_localization.fusion.motion cimport AXES
from kbf_localization.fusion.sensors.sensor cimport Sensor
from kbf_localization.fusion.sensors.slots cimport Slot, Slots
from kbf_localization.models.measurement cimport BEARING, POSITION, RANGE, Measurement
from kbf_localization.models.rotations cimport rotate
from kbf_localization.models.sighting cimport COMMON_BIAS, DEPTH, DRIFT, LAG, LANDMARK, OWN_BIAS, SCALE, Sighting

cdef double LONGEST_RANGE, DRIFT_LENGTH, DRIFT_TIME, BLOCKED_TIME, DETOUR, LEAST_TRUST, TRUST_POWER


cdef class Ranging(Sensor):
    cdef readonly object landmarks
    cdef dict numbers
    cdef object map
    cdef double* positions
    cdef bint has_bearings
    cdef readonly Slots slots
    cdef Sighting range_model, bearing_model
    cdef Noise white, proportional, drift, bearing_white, bearing_drift
    cdef double range, bearing, blocked_share
    @cython.locals(landmark=Py_ssize_t)
    cdef str fuse(self, Measurement measurement)
    cdef void read(self, Measurement measurement, bint level) noexcept
    cdef void age(self, Slot slot) noexcept
    cdef void aim(self, Sighting model, Py_ssize_t landmark)
    cdef str fuse_range(self, Slot slot)
    cdef str fuse_bearing(self, Slot slot)
    cdef void remember(self, Tape tape)


cdef double chance_blocked(double prior, double residual, double variance) noexcept
