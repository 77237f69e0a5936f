cimport cython

from kbf_localization.core.noise_estimation cimport Noise
from kbf_localization.core.model cimport FIXED, SparseJacobian
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.sensors.absolute.pose cimport Pose
from kbf_localization.sensors.base cimport UNMEASURED, stated
from kbf_localization.records.measurement cimport POSITION, Measurement
from kbf_localization.models.measurement.pose cimport FAST_DRIFT, SLOW_DRIFT

cdef double FAST_TIME, SLOW_TIME, HEIGHT_FACTOR, LEAST_STATED_DRIFT


cdef class Gnss(Pose):
    cdef object earth
    cdef Noise drift, floor
    cdef SparseJacobian rows
    cdef bint alone, renewed
    cdef double drift_level
    cdef Py_ssize_t[3] drifts
    @cython.locals(east=double, north=double, up=double, x=double, y=double, z=double)
    cdef str fuse(self, Measurement measurement)
    cdef void aim(self, Py_ssize_t axis)
    cdef void age(self, double interval)
    cdef double white_variance(self, Py_ssize_t axis) noexcept
    cdef void attribute(self, Py_ssize_t axis)
    cdef int rescale(self, Py_ssize_t axis, double factor) except -1
    cpdef double wander(self)
    cdef void save_or_restore(self, Snapshot snapshot)
