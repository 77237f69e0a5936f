from kbf_localization.core.model cimport Model
from kbf_localization.core.so3 cimport compose, cross, exponential, rotate, rotate_back

cdef enum:
    WHERE = 0
    TILT = 3
    VELOCITY = 6
    SPIN = 9
    FORCE = 12
    STRAPDOWN_ARITY = 15
    STRIDE = 9
    STRAPDOWN_OUTPUTS = 12


cdef class Strapdown(Model):
    cdef public double[9] halfway
    cdef public double[3] expected
    cdef double[9] map_R_base
    cdef double[3] push, surplus, mean_velocity
    cdef double dt, driven, gravity
    cdef void evaluate(self)
    cdef void differentiate(self)
    cdef void put_push(self, Py_ssize_t argument, double* change) noexcept
    cdef void put_travel(self, Py_ssize_t argument, double* change, double factor) noexcept
    cdef void put(self, Py_ssize_t first, Py_ssize_t argument, double* change, double factor) noexcept
