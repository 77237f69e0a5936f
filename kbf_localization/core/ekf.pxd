from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.model cimport FIXED, Model, SparseJacobian


cdef class Ekf:
    cdef readonly Gaussian state
    cdef SparseJacobian row
    cdef Py_ssize_t row_capacity
    cdef void gather(self, Model model) noexcept
    cdef void linearize(self, Model model)
    cdef int predict(self, Model model, SparseJacobian rows) except -1
    cdef double predict_measurement(self, Model model) except -1.0
    cdef int update(self, double innovation, double variance, double evidence) except -1
