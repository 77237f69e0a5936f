from kbf_localization.core.angles cimport wrap
from kbf_localization.core.arrays cimport doubles
from kbf_localization.core.particles.particle_set cimport ParticleSet
from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.model cimport Model
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.core.ukf cimport cholesky
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.process.follower cimport Follower
from kbf_localization.process.planar cimport PlanarProcess
from kbf_localization.models.measurement.landmark_likelihood cimport LandmarkLikelihood
from kbf_localization.models.measurement.range_bearing cimport PLACE, TURN, RangeBearingModel
from kbf_localization.models.motion.odometry_motion cimport OdometryMotionModel

cdef double RESAMPLE_SHARE, FEWEST_EFFECTIVE, RENEWAL, PARTED, WIDE, LEAST_VARIANCE


cdef class Mcl(Follower):
    cdef PlanarProcess motion
    cdef Gaussian state
    cdef readonly ParticleSet cloud
    cdef OdometryMotionModel stride
    cdef LandmarkLikelihood readings
    cdef str scheme
    cdef Py_ssize_t fewest, most
    cdef readonly Py_ssize_t redraws
    cdef bint unsettled
    cdef double renewal
    cdef double[3] origin, guide, centre, mode
    cdef double[9] guide_covariance, spread
    cdef object pose, covariance
    cdef double* shown_pose
    cdef double* shown_covariance
    cdef void start(self, particles)
    cdef void observe(self, Model model, double reading, double noise, double blocked)
    cdef void settle(self)
    cdef void follow_gaussian(self) noexcept
    cdef void plan(self) noexcept
    cdef void carry(self, double* offset, double* moved) noexcept
    cdef void carry_covariance(self, double* covariance, double* moved) noexcept
    cdef void find_mode(self, favourite)
    cdef void read(self, Estimate estimate)
    cdef void save_or_restore(self, Snapshot snapshot)


cdef void copy_pose_covariance(Gaussian state, double* covariance) noexcept
cdef double solve(double* matrix, double* vector) noexcept
