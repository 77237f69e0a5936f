from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.model cimport FIXED


cdef class CalibrationStates:
    cdef Gaussian state
    cdef bint learn
    cdef dict given
    cdef readonly dict priors
    cdef public dict borrowed
    cdef list walks
    cpdef Py_ssize_t add(self, str name, double mean, double stddev, double walk) except -2
    cdef void wander(self, double seconds)
