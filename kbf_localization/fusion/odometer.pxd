cimport cython

from kbf_localization.filters.angles cimport wrap
from kbf_localization.filters.extended cimport Extended
from kbf_localization.filters.gaussian cimport Gaussian
from kbf_localization.filters.model cimport Rows
from kbf_localization.filters.tape cimport Tape
from kbf_localization.models.arc cimport ARC_ARITY, SPEED_SCALE, VX, YAW, Arc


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
