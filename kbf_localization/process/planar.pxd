from kbf_localization.core.angles cimport wrap
from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.model cimport FIXED
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.process.base cimport AXES, YAW_AXIS, ProcessModel
from kbf_localization.process.observability cimport linearize_with_heading, signal_share
from kbf_localization.process.dead_reckoning cimport DeadReckoning
from kbf_localization.models.motion.constant_twist cimport (
    SPEED_BIAS, SPEED_SCALE, TRAVEL_ANGLE, TURN_BIAS, TURN_SCALE, VEER, VX, VY, X, Y, YAW, ConstantTwist2D,
)

cdef double RECENT, HELD_VARIANCE, ROLLING_INTERVAL, VAGUE_HEADING


cdef class PlanarProcess(ProcessModel):
    cdef ConstantTwist2D arc
    cdef Gaussian shown
    cdef bint sighted, inertial
    cdef double[3] earlier
    cdef double last_step, sag
    cdef readonly DeadReckoning dead_reckoning
    cpdef void calibrate(self, terms, Py_ssize_t axis, bint gyro)
    cpdef bint lacks_heading(self) except -1
    cdef bint is_shaken(self) noexcept
    cdef void step(self, double dt)
    cdef int allow_for_heading(self, double stride, double dt) except -1
    cdef void correct_increment(self, Py_ssize_t axis, double travel, double variance)
    cdef void calibrated(self, double heading, double* twist) noexcept
    cdef void rates(self, double* rates)
    cdef void place(self, double* pose, double* covariance)
    cdef void read(self, Estimate estimate)
    cpdef void show(self, Estimate estimate, pose, covariance)
    cdef void save_or_restore(self, Snapshot snapshot)


cdef Py_ssize_t spatial_axis(Py_ssize_t k) noexcept
cdef int put_pose(Gaussian state, double* pose, double* covariance) except -1
cdef void read_pose(Gaussian state, double* pose) noexcept
cdef void read_covariance(Gaussian state, Py_ssize_t first, double* covariance) noexcept
