cimport cython

from kbf_localization.core.arrays cimport Buffer, doubles
from kbf_localization.core.ekf cimport Ekf
from kbf_localization.core.gaussian cimport Gaussian, add_scaled, dot
from kbf_localization.core.model cimport Model, SparseJacobian
from kbf_localization.filters._checked_array cimport Covariance, CheckedArray, all_finite, exported
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.core.ukf cimport cholesky


cdef class Dense:
    cdef readonly Py_ssize_t size
    cdef readonly double nis, log_likelihood
    cdef double log_peak
    cdef Gaussian state
    cdef Ekf kalman
    cdef bint is_large, by_rows
    cdef SparseJacobian rows
    cdef Snapshot before
    cdef Buffer work, gains, whitened
    cdef CheckedArray reading
    cdef Covariance process_noise, reading_noise
    cdef void save(self, Snapshot snapshot)
    cdef void restore(self, Snapshot snapshot)
    cdef bint is_finite(self) except -1
    cdef void verify(self, Snapshot snapshot)
    cdef int advance(self, Model model, double* Q) except -1
    cdef bint propagate_whole(self, Model model) except -1
    cdef bint shrink_whole(self, Model model, double* R, double* root) except -1
    cdef void fuse(self, Model model, double* z, double* R)
    cdef int fuse_rows(self, Model model, double* z) except -1
    cdef void fuse_again(self, Model model, double* z) noexcept
    cdef tuple compare(self, Model model, double* z, double* R)
    cdef void take_in(self, Py_ssize_t entry, double whitened, double* moved) noexcept


@cython.locals(even=double, odd=double, k=Py_ssize_t)
cdef double inner(double* first, double* second, Py_ssize_t count) noexcept
