cimport cython

from kbf_localization.filters.angles cimport wrap
from kbf_localization.filters.learning cimport Noise
from kbf_localization.filters.model cimport FIXED, Rows
from kbf_localization.filters.tape cimport Tape
from kbf_localization.fusion.motion cimport FORCE_AXIS, YAW_AXIS
from kbf_localization.fusion.sensors.attitude cimport Attitude
from kbf_localization.fusion.sensors.rates cimport NOT_PROVIDED, RateSensor
from kbf_localization.fusion.sensors.sensor cimport UNMEASURED, stated
from kbf_localization.models.acceleration cimport (
    CROSS_SPEED, EARLIER_SPEED, EARLIER_TURN_RATE, OFFSET, SPEED, TURN_RATE, Acceleration,
)
from kbf_localization.models.direct cimport Direct
from kbf_localization.models.measurement cimport ANGULAR, LINEAR, ORIENTATION, Measurement
from kbf_localization.models.placement cimport HEADING_OFFSET
from kbf_localization.models.rotations cimport cross, from_quaternion, rotate

cdef Py_ssize_t LAST_RESORT
cdef double HEADING_ERROR_TIME, STRONGEST_FORCE, USUAL_FORCE_VARIANCE


cdef class Imu(RateSensor):
    cdef list accelerations
    cdef object earth
    cdef double yaw_offset
    cdef Rows earlier
    cdef Direct heading
    cdef Attitude attitude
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
    cdef void remember(self, Tape tape)
