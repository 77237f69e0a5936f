from kbf_localization.core.model cimport FIXED
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.process.alignment cimport InMotionAlignment
from kbf_localization.process.smooth_pose cimport SmoothPose
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.process.base cimport AXES, FORCE_AXIS, RATES, YAW_AXIS, ProcessModel
from kbf_localization.core.so3 cimport exponential, rotate, rotate_back, to_angles, to_quaternion, turn
from kbf_localization.models.motion.strapdown cimport FORCE, SPIN, STRIDE, TILT, VELOCITY, WHERE, Strapdown

cdef double GRAVITY, SHAKE, TILT_AS_TRAVEL, VAGUE_HEADING


cdef class ErrorStateIns(ProcessModel):
    cdef Strapdown model
    cdef bint body_speeds, levelled
    cdef SmoothPose local
    cdef double[3] last_force
    cdef double[2] last_velocity
    cdef double gyro_yaw, shaken_at
    cdef InMotionAlignment alignment
    cdef void level(self, double* force)
    cpdef bint lacks_heading(self) except -1
    cdef bint is_shaken(self) noexcept
    cdef void orient(self, double roll, double pitch, double yaw) noexcept
    cdef void fold(self) noexcept
    cdef void step(self, double dt)
    cdef void follow_smoothly(self, double dt) noexcept
    cdef int align(self, double dt) except -1
    cdef int turn_by(self, double angle) except -1
    cdef void correct_increment(self, Py_ssize_t axis, double travel, double variance)
    cdef void rates(self, double* rates)
    cdef void place(self, double* pose, double* covariance)
    cdef void read(self, Estimate estimate)
    cpdef void show(self, Estimate estimate, pose, covariance)
    cdef void save_or_restore(self, Snapshot snapshot)


cdef void add_in_base_frame(double* map_R_base, double* block, Py_ssize_t stride, double* covariance) noexcept
