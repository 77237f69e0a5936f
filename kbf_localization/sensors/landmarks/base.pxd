from kbf_localization.core.arrays cimport doubles
from kbf_localization.core.noise_estimation cimport Noise
from kbf_localization.core.model cimport FIXED
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.process.base cimport AXES, FORCE_AXIS, YAW_AXIS
from kbf_localization.sensors.landmarks.nlos_rates cimport NlosRates
from kbf_localization.sensors.landmarks.error_states cimport LandmarkErrorStates
from kbf_localization.sensors.base cimport Sensor, stated
from kbf_localization.sensors.landmarks.active_states cimport Slot, ActiveLandmarkStates
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.records.measurement cimport BEARING, POSITION, RANGE, Measurement
from kbf_localization.core.so3 cimport rotate
from kbf_localization.models.measurement.range_bearing cimport COMMON_BIAS, DEPTH, JITTER, LAG, LANDMARK, OWN_BIAS, SCALE, SWAY, RangeBearingModel

cdef double VAGUE_HEADING, SWAY_LENGTH, SWAY_TIME, SWAY_READINGS


cdef class RangeBearingSensor(Sensor):
    cdef readonly object landmarks
    cdef dict numbers
    cdef object map, stddevs
    cdef double* positions
    cdef bint has_bearings, odometry
    cdef readonly ActiveLandmarkStates slots
    cdef readonly LandmarkErrorStates ranges, bearings
    cdef readonly Noise proportional, timing, sway
    cdef readonly NlosRates nlos
    cdef double range, bearing, extent, swayed_at, swayed_from, typical_square
    cdef void borrow(self, RangeBearingSensor twin)
    cdef void take_stated_noise(self, Measurement measurement)
    cdef void read(self, Measurement measurement, bint level) noexcept
    cdef Slot visit(self, Py_ssize_t landmark)
    cdef void age_sway(self)
    cdef void locate(self, Slot slot, bint afresh)
    cdef void aim(self, RangeBearingModel model, Py_ssize_t landmark)
    cdef void consider_unobservable(self)
    cdef double spread(self, RangeBearingModel model) noexcept
    cdef double bend(self, RangeBearingModel model) noexcept
    cdef double lead(self) noexcept
    cdef bint heading_is_vague(self) noexcept
    cdef void add_consider_covariance(self, Estimate estimate)
    cdef object observation(self, Py_ssize_t landmark)
    cdef void save_or_restore(self, Snapshot snapshot)
