cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.core.noise_estimation cimport Noise
from kbf_localization.core.model cimport FIXED
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.process.base cimport AXES, YAW_AXIS
from kbf_localization.sensors.base cimport UNMEASURED, Sensor, stated
from kbf_localization.sensors.faults cimport FaultModel
from kbf_localization.models.measurement.pose cimport TURN, PoseModel
from kbf_localization.core.so3 cimport compose, from_quaternion, to_angles, transpose

cdef double SHARP, ANYWHERE, ANY_ANGLE, JUMP_ODDS


cdef class AbsolutePoseSensor(Sensor):
    cdef PoseModel model
    cdef Noise position_noise, angle_noise
    cdef bint[6] used, heard
    cdef double[6] reading, unit, fused_at
    cdef double[2] given, usual
    cdef bint lever_arm_ignored
    cdef double innovation, variance, dwell
    cdef list faults
    cdef void take(self, Py_ssize_t axis, double reading, double variance) noexcept
    cdef void take_orientation(self, double* quaternion, double* variances) noexcept
    cdef void aim(self, Py_ssize_t axis)
    cdef Noise white(self, Py_ssize_t axis)
    cdef bint fits(self, Py_ssize_t axis) except -1
    cdef double white_variance(self, Py_ssize_t axis) noexcept
    cdef void attribute(self, Py_ssize_t axis)
    @cython.locals(faults=FaultModel)
    cdef bint weigh(self, Py_ssize_t axis, double interval) except -1
    cdef void refuse(self) noexcept
    @cython.locals(sharp=bint)
    cdef void update(self, Py_ssize_t axis)
    cdef void open_to(self, Py_ssize_t axis)
    cdef bint fuse_alone(self, Py_ssize_t axis) except -1
    cdef void save_or_restore(self, Snapshot snapshot)
