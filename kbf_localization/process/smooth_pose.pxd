from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.core.so3 cimport exponential, rotate, to_quaternion, turn
from kbf_localization.models.motion.strapdown cimport TILT, VELOCITY
from kbf_localization.process.base cimport AXES
from kbf_localization.records.estimate cimport Estimate


cdef class SmoothPose:
    cdef double[3] position
    cdef double[4] variance
    cdef double yaw
    cdef void step(self, Gaussian state, Py_ssize_t yaw_rate, double dt) noexcept
    cdef void read(self, Gaussian state, double* map_R_base, double up, Estimate estimate) noexcept
    cdef int save_or_restore(self, Snapshot snapshot) except -1
