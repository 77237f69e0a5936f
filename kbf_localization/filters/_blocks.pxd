cimport cython

from kbf_localization.core.arrays cimport Buffer
from kbf_localization.filters._blas cimport Blas
from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.model cimport Model
from kbf_localization.core.ukf cimport cholesky

cdef double MOST_SHRINKING
cdef Py_ssize_t SPARSE


@cython.final
cdef class Blocks:
    cdef Gaussian state
    cdef Blas blas
    cdef Buffer work
    @cython.locals(missing=Py_ssize_t)
    cdef bint propagate(self, Model model) noexcept
    cdef bint shrink(self, Model model, double* R, double* root, double* gains) except -1
