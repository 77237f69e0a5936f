cimport cython

from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.model cimport FIXED, SparseJacobian
from kbf_localization.core.snapshot cimport Snapshot


@cython.final
cdef class Slip:
    cdef Gaussian state
    cdef SparseJacobian rows
    cdef list alternatives
    cdef Py_ssize_t first
    cdef double[2] score, pull, slid
    cdef double[3] information, scatter
    cdef double heading
    cdef readonly bint slipping
    cdef readonly double began_at, seen_at
    cdef int step(self, double heading, double now, double dt) except -1
    cdef bint watch(self, double innovation, double variance, double* slope, double* velocity) except -1
    cdef int save_or_restore(self, Snapshot snapshot) except -1


cdef double MEMORY, CLIP, ALARM
cdef double inverse_square(double* matrix, double* vector) noexcept
