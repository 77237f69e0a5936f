cimport cython

from kbf_localization.core.noise_estimation cimport Noise
from kbf_localization.core.model cimport FIXED, SparseJacobian
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.process.base cimport AXES, YAW_AXIS
from kbf_localization.sensors.base cimport Sensor
from kbf_localization.records.measurement cimport Measurement
from kbf_localization.core.so3 cimport rotate

cdef Py_ssize_t BELOW_ALL
cdef double ERROR_TIME, FASTEST, HELD_DENSITY, RESTING_SHARE


cdef class Command(Sensor):
    cdef Py_ssize_t rank
    cdef double timeout
    cdef SparseJacobian rows
    cdef Noise speed_noise, turn_noise
    cdef bint[6] used
    cdef Py_ssize_t[6] gains
    cdef double[6] last, wanted
    @cython.locals(held=bint)
    cdef str fuse(self, Measurement measurement)
    @cython.locals(noise=Noise)
    cdef void steer(self, Py_ssize_t axis, double interval)
    cdef void save_or_restore(self, Snapshot snapshot)
