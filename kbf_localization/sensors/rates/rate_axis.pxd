cimport cython

from kbf_localization.core.noise_estimation cimport Noise
from kbf_localization.core.model cimport FIXED
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.process.base cimport FORCE_AXIS, YAW_AXIS, ProcessModel
from kbf_localization.sensors.rates.gyro_check cimport GyroOdometryCheck
from kbf_localization.sensors.base cimport Sensor, stated
from kbf_localization.sensors.rates.statistics cimport RateStatistics
from kbf_localization.models.measurement.rate cimport RATE_BIAS, RATE_SCALE, RATE_VEER, TRAVEL, Rate

cdef double CLASH, SKEW, REST_VARIANCE, USUAL_VEER, STRAIGHT, DIFFERENCE_TIME, BRIEF_CLASH, SHORTEST_INTERVAL


@cython.final
cdef class RateAxis:
    cdef Sensor sensor
    cdef ProcessModel motion
    cdef readonly Py_ssize_t axis
    cdef Py_ssize_t rank, travel, scale, veer, clashes
    cdef readonly double clashed_at
    cdef bint gyro, heard, held
    cdef readonly bint primary
    cdef public GyroOdometryCheck gyro_check
    cdef Rate model
    cdef readonly RateStatistics statistics
    cdef Noise white, per_metre, per_radian
    cdef double default_variance, given_variance, stated_variance
    cdef bint listen(self, double reading, double variance, double stamp, double interval) except -1
    @cython.locals(averaged=bint, planar=bint, informative=bint, whole=bint, checked=bint)
    cdef bint fuse(self, double interval, double speed, double turn_rate, bint at_rest) except -1
    cdef bint has_say
    cdef double difference
    cdef bint withholds(self, double innovation, double interval, double speed, double turn_rate, bint at_rest) noexcept
    @cython.locals(rate_axes=Py_ssize_t)
    cdef bint is_alone(self) noexcept
    cdef int save_or_restore(self, Snapshot snapshot) except -1
    cdef int restart(self) except -1
