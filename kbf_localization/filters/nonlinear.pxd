cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.filters._dense cimport Dense
from kbf_localization.core.model cimport Model
from kbf_localization.filters._checked_array cimport CheckedArray, entries, exported
from kbf_localization.core.ukf cimport Ukf


cdef class Function(Model):
    cdef object function, slopes
    cdef tuple extra
    cdef list angles
    cdef CheckedArray result, given_slopes
    cdef bint anchored
    cdef double* centre
    cdef double* ahead
    cpdef Function given(self, tuple extra)
    @cython.locals(r=Py_ssize_t)
    cdef void evaluate(self)
    cdef void differentiate(self)
    @cython.locals(r=Py_ssize_t)
    cdef void unwrap(self, double* values, double* near)


cdef class ExtendedKalmanFilter(Dense):
    cdef Function motion
    cdef dict sensors
    cdef object h, H, reading_angles
    cdef void linearize(self, Function model)
    @cython.locals(model=Function)
    cdef Function predict_measurement(self, z, tuple extra, R)


cdef class LinearizedKalmanFilter(ExtendedKalmanFilter):
    cdef readonly object nominal
    cdef void linearize(self, Function model)


cdef class UnscentedKalmanFilter(ExtendedKalmanFilter):
    pass
