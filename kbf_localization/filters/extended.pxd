from kbf_localization.filters.gaussian cimport Gaussian
from kbf_localization.filters.model cimport FIXED, Model, Rows


cdef class Extended:
    cdef readonly Gaussian state
    cdef Rows row
    cdef Py_ssize_t row_capacity
    cdef void gather(self, Model model) noexcept
    cdef void linearize(self, Model model)
    cdef void predict(self, Model model, Rows rows) noexcept
    cdef double expect(self, Model model) except -1.0
    cdef void update(self, double residual, double variance, bint evidence) noexcept
