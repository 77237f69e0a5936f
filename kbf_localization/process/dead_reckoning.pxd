cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.core.ekf cimport Extended
from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.model cimport Rows
from kbf_localization.core.snapshot cimport Tape
from kbf_localization.models.motion.constant_twist cimport ARC_ARITY, SPEED_SCALE, VX, YAW, Arc


@cython.final
cdef class Odometer:
    cdef readonly Gaussian pose
    cdef Extended kalman
    cdef Arc arc
    cdef Rows rows
    cdef double[3] pending, doubt
    cdef double elapsed
    cdef void roll(self, Arc calibrated)
    cdef void remember(self, Tape tape)
