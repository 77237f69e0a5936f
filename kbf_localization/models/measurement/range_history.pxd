cimport cython

from kbf_localization.core.arrays cimport doubles
from kbf_localization.core.robust cimport student_density
from kbf_localization.models.measurement.nlos cimport excess_density

cdef double MOVED_SHARE, MOVED_SPREAD, ROUGHNESS, USUAL_DWELL, SMALL_PRODUCT


@cython.final
cdef class Offset:
    cdef double chance, mean, variance
    cdef inline void weigh(self, double error, double noise, double kept, double begun) noexcept
    cdef inline void update(self, double error, double gain) noexcept


@cython.locals(count=Py_ssize_t, i=Py_ssize_t, k=Py_ssize_t, clear=Offset, steady=Offset, rough=Offset, scatter=double, product=double, scale=double)
cpdef tuple weigh_histories(errors, exposures, whites, biases, double share)
