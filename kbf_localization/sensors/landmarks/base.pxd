from kbf_localization.core.arrays cimport doubles
from kbf_localization.core.noise_estimation cimport Noise
from kbf_localization.core.model cimport FIXED
from kbf_localization.core.snapshot cimport Tape
from kbf_localization.process.base cimport AXES, YAW_AXIS
from kbf_localization.models.measurement.nlos cimport Blocking
from kbf_localization.sensors.landmarks.error_states cimport Measure
from kbf_localization.sensors.base cimport Sensor, stated
from kbf_localization.sensors.landmarks.active_states cimport Slot, Slots
from kbf_localization.records.measurement cimport BEARING, POSITION, RANGE, Measurement
from kbf_localization.core.so3 cimport rotate
from kbf_localization.models.measurement.range_bearing cimport COMMON_BIAS, DEPTH, JITTER, LAG, LANDMARK, OWN_BIAS, SCALE, Sighting

cdef double VAGUE_HEADING


cdef class Sighter(Sensor):
    cdef readonly object landmarks
    cdef dict numbers
    cdef object map
    cdef double* positions
    cdef bint has_bearings
    cdef readonly Slots slots
    cdef readonly Measure ranges, bearings
    cdef readonly Noise proportional, timing
    cdef readonly Blocking blocking
    cdef double range, bearing, extent
    cdef void borrow(self, Sighter twin)
    cdef void take_stated_noise(self, Measurement measurement)
    cdef void read(self, Measurement measurement, bint level) noexcept
    cdef Slot visit(self, Py_ssize_t landmark)
    cdef void aim(self, Sighting model, Py_ssize_t landmark)
    cdef double expect_range(self) except -1.0
    cdef double spread(self, Sighting model) noexcept
    cdef double bend(self, Sighting model) noexcept
    cdef double lead(self) noexcept
    cdef bint heading_is_vague(self) noexcept
    cdef object clue(self, Py_ssize_t landmark)
    cdef void remember(self, Tape tape)
