cimport cython

from kbf_localization.core.arrays cimport Buffer
from kbf_localization.filters._blocks cimport Blocks
from kbf_localization.core.ekf cimport Extended
from kbf_localization.core.gaussian cimport Gaussian, add_scaled, dot
from kbf_localization.core.model cimport Model, Rows
from kbf_localization.filters._checked_array cimport Covariance, Slot, all_finite, exported
from kbf_localization.core.snapshot cimport Tape
from kbf_localization.core.ukf cimport cholesky


cdef class Dense:
    cdef readonly Py_ssize_t size
    cdef readonly double nis, log_likelihood
    cdef double log_peak
    cdef Gaussian state
    cdef Extended kalman
    cdef Blocks blocks
    cdef bint by_rows
    cdef Rows rows
    cdef Tape before
    cdef Buffer work, gains, whitened
    cdef Slot reading
    cdef Covariance process_noise, reading_noise
    cdef void save(self, Tape tape)
    cdef void restore(self, Tape tape)
    cdef bint is_finite(self) except -1
    cdef void verify(self, Tape tape)
    cdef int advance(self, Model model, double* Q) except -1
    cdef void fuse(self, Model model, double* z, double* R)
    cdef int fuse_rows(self, Model model, double* z) except -1
    cdef void fuse_again(self, Model model, double* z) noexcept
    cdef tuple compare(self, Model model, double* z, double* R)
    cdef void take_in(self, Py_ssize_t entry, double whitened, double* moved) noexcept


@cython.locals(even=double, odd=double, k=Py_ssize_t)
cdef double inner(double* first, double* second, Py_ssize_t count) noexcept
