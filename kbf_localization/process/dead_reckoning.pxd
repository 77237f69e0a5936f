cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.core.ekf cimport Ekf
from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.model cimport SparseJacobian
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.models.motion.constant_twist cimport ARC_ARITY, SPEED_SCALE, VX, YAW, ConstantTwist2D


@cython.final
cdef class DeadReckoning:
    cdef readonly Gaussian pose
    cdef Ekf kalman
    cdef ConstantTwist2D arc
    cdef SparseJacobian rows
    cdef double[3] pending, doubt
    cdef double elapsed
    cdef void roll(self, ConstantTwist2D calibrated)
    cdef void save_or_restore(self, Snapshot snapshot)
