cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.core.arrays cimport Arena
from kbf_localization.core.ekf cimport Ekf
from kbf_localization.core.model cimport FIXED, Model

cdef double STRAIGHT


cdef class Ukf(Ekf):
    cdef double reach, excess, scale
    cdef Py_ssize_t capacity
    cdef Arena arena
    cdef Py_ssize_t* free
    cdef double* root
    cdef double* odd
    cdef double* even
    cdef double* centre
    cdef double* shift
    cdef void reserve(self, Py_ssize_t size)
    cdef double predict_measurement(self, Model model) except -1.0
    cdef void linearize(self, Model model)
    cdef Py_ssize_t factor(self, Model model) noexcept
    @cython.locals(is_angle=bint)
    cdef double step(self, Model model, Py_ssize_t count, Py_ssize_t column) noexcept
    cdef void sample(self, Model model, Py_ssize_t count, Py_ssize_t column, double step, double* offset)
    cdef void regress(self, Model model, Py_ssize_t count, Py_ssize_t output) noexcept


cdef void cholesky(double* matrix, Py_ssize_t size) noexcept
