from kbf_localization.core.model cimport FIXED
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.process.base cimport AXES, FORCE_AXIS, RATES, YAW_AXIS, ProcessModel
from kbf_localization.process.observability cimport linearize_with_heading, signal_share
from kbf_localization.core.so3 cimport compose, exponential, rotate, rotate_back, to_angles, to_quaternion, turn
from kbf_localization.models.motion.strapdown cimport FORCE, SPIN, STRIDE, TILT, VELOCITY, WHERE, Strapdown

cdef double GRAVITY, MANOEUVRE_TIME, SHAKE, SHOWING_TIME, USUAL_VARIANCE, TILT_AS_TRAVEL, VAGUE_HEADING


cdef class ErrorStateIns(ProcessModel):
    cdef Strapdown model
    cdef bint body_speeds, inertial, levelled
    cdef double[3] local, last_force
    cdef Py_ssize_t gained
    cdef double[4] local_variance
    cdef double local_yaw, gyro_yaw, shaken_at, recent_share
    cdef void level(self, double* force)
    cpdef bint lacks_heading(self) except -1
    cdef bint is_shaken(self) noexcept
    cdef void orient(self, double roll, double pitch, double yaw) noexcept
    cdef void fold(self) noexcept
    cdef void step(self, double dt)
    cdef void follow_smoothly(self, double dt) noexcept
    cdef void follow_manoeuvre(self, double dt) noexcept
    cdef int turn_by(self, double angle) except -1
    cdef void correct_increment(self, Py_ssize_t axis, double travel, double variance)
    cdef void rates(self, double* rates)
    cdef void place(self, double* pose, double* covariance)
    cdef void read(self, Estimate estimate)
    cdef void read_local(self, Estimate estimate) noexcept
    cpdef void show(self, Estimate estimate, pose, covariance)
    cdef void save_or_restore(self, Snapshot snapshot)


cdef void add_in_base_frame(double* map_R_base, double* block, Py_ssize_t stride, double* covariance) noexcept
