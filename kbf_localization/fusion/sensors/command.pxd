cimport cython

from kbf_localization.filters.learning cimport Noise
from kbf_localization.filters.model cimport FIXED, Rows
from kbf_localization.filters.tape cimport Tape
from kbf_localization.fusion.motion cimport AXES, YAW_AXIS
from kbf_localization.fusion.sensors.sensor cimport Sensor
from kbf_localization.models.measurement cimport Measurement
from kbf_localization.models.rotations cimport rotate

cdef Py_ssize_t BELOW_ALL
cdef double ERROR_TIME, FASTEST, HELD_AGILITY, RESTING_SHARE


cdef class Command(Sensor):
    cdef Py_ssize_t rank
    cdef double timeout
    cdef Rows rows
    cdef Noise speed_noise, turn_noise
    cdef bint[6] used
    cdef Py_ssize_t[6] gains
    cdef double[6] last, wanted
    @cython.locals(held=bint)
    cdef str fuse(self, Measurement measurement)
    @cython.locals(noise=Noise)
    cdef void steer(self, Py_ssize_t axis, double interval)
    cdef void remember(self, Tape tape)
