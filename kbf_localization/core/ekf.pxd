from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.model cimport FIXED, Model, Rows


cdef class Extended:
    cdef readonly Gaussian state
    cdef Rows row
    cdef Py_ssize_t row_capacity
    cdef void gather(self, Model model) noexcept
    cdef void linearize(self, Model model)
    cdef int predict(self, Model model, Rows rows) except -1
    cdef double expect(self, Model model) except -1.0
    cdef int update(self, double residual, double variance, bint evidence) except -1
