cimport cython

from kbf_localization.core.noise_estimation cimport Noise
from kbf_localization.core.model cimport FIXED
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.process.base cimport FORCE_AXIS, YAW_AXIS, ProcessModel
from kbf_localization.sensors.rates.health cimport RateHealth
from kbf_localization.sensors.base cimport Sensor, stated
from kbf_localization.sensors.rates.statistics cimport RateStatistics
from kbf_localization.models.measurement.rate cimport RATE_BIAS, RATE_SCALE, RATE_VEER, TRAVEL, Rate

cdef double SKEW, REST_VARIANCE, BRIEF_CLASH, SHORTEST_INTERVAL, MOST_SLIP, SIDE_SLIP, GYRO_BIAS, STRAIGHT
cdef double LEAST_TURN, MOST_BIAS, VEER, VEER_TIME, GRIP_TIME, SKID, HANDLING_TIME
cdef Py_ssize_t DEMOTED, NONE, SLIP, FROZEN, SET_UP


@cython.final
cdef class RateAxis:
    cdef readonly Sensor sensor
    cdef ProcessModel motion
    cdef readonly Py_ssize_t axis, cause
    cdef Py_ssize_t rank, travel, scale, veer, counter_cause
    cdef readonly bint gyro, primary, demoted
    cdef bint heard, varies
    cdef readonly RateHealth health
    cdef public list peers
    cdef Rate model
    cdef readonly RateStatistics statistics
    cdef Noise white, per_metre, per_radian, bias_walk, skew
    cdef double default_variance, given_variance, stated_variance, turned_for, difference
    cdef bint listen(self, double reading, double variance, double stamp, double interval) except -1
    @cython.locals(averaged=bint, planar=bint, whole=bint, leader=RateAxis)
    cdef bint fuse(self, double interval, double speed, double turn_rate, bint at_rest) except -1
    cpdef bint is_held(self) except -1
    cpdef bint is_witness(self) except -1
    cdef double jitter(self) noexcept
    @cython.locals(peer=RateAxis)
    cpdef RateAxis leader(self)
    @cython.locals(health=RateHealth, clashes=bint)
    cdef bint agrees(
        self, RateAxis leader, double innovation, double variance, double white, double interval, bint at_rest
    ) except -1
    cdef bint would_mislead(self, RateAxis gyro, double interval, double speed, double turn_rate) noexcept
    cdef bint is_turned(self, RateAxis leader, double interval) except -1
    cdef bint has_recovered(self, RateAxis leader) except -1
    cdef void dispute(self, RateAxis leader)
    cpdef void take_lead(self, RateAxis leader, Py_ssize_t theirs, Py_ssize_t own)
    @cython.locals(peer=RateAxis, witnesses=Py_ssize_t)
    cdef bint is_alone(self) except -1
    cdef int save_or_restore(self, Snapshot snapshot) except -1
    cdef int restart(self) except -1
