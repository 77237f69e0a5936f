cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.core.noise_estimation cimport Noise
from kbf_localization.core.model cimport FIXED, SparseJacobian
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.process.base cimport FORCE_AXIS, YAW_AXIS
from kbf_localization.sensors.rates.attitude cimport Attitude
from kbf_localization.sensors.rates.compass_check cimport CompassCheck
from kbf_localization.sensors.rates.base cimport NOT_PROVIDED, RateSensor
from kbf_localization.sensors.base cimport UNMEASURED, stated
from kbf_localization.models.measurement.acceleration cimport (
    CROSS_SPEED, EARLIER_SPEED, EARLIER_TURN_RATE, OFFSET, SPEED, TURN_RATE, Acceleration,
)
from kbf_localization.models.measurement.offset cimport OffsetModel
from kbf_localization.records.measurement cimport ANGULAR, LINEAR, ORIENTATION, Measurement
from kbf_localization.models.measurement.pose cimport HEADING_OFFSET
from kbf_localization.core.so3 cimport cross, from_quaternion, rotate

cdef Py_ssize_t LAST_RESORT
cdef double HEADING_ERROR_TIME, STRONGEST_FORCE, USUAL_FORCE_VARIANCE


cdef class Imu(RateSensor):
    cdef list accelerations
    cdef object earth
    cdef double yaw_offset
    cdef SparseJacobian earlier
    cdef OffsetModel heading
    cdef Attitude attitude
    cdef readonly CompassCheck compass
    cdef Noise acceleration_noise, heading_noise
    cdef bint uses_heading, aligned
    cdef double[3] mean_force, swing
    cdef Py_ssize_t forces, rank
    cdef bint drives
    cdef void take_force(self, Measurement measurement, double interval)
    cdef void weigh_gravity(self, double* force) noexcept
    cdef bint reads_in_g(self) noexcept
    cdef Py_ssize_t keep_earlier(self, Py_ssize_t velocity) except -1
    @cython.locals(model=Acceleration)
    cdef str fuse(self, Measurement measurement)
    @cython.locals(model=Acceleration, reason=str)
    cdef str fuse_acceleration(self, Measurement measurement, double interval)
    cdef double sharing(self) noexcept
    cdef double compass_offset(self)
    cdef str fuse_attitude(self, Measurement measurement)
    cdef str fuse_heading(self, Measurement measurement)
    cdef void displaced(self)
    cdef void save_or_restore(self, Snapshot snapshot)
