cimport cython

from kbf_localization.core.snapshot cimport Snapshot

cdef double SPEED
cdef Py_ssize_t PROOF


@cython.final
cdef class UnitCheck:
    cdef readonly Py_ssize_t landmark, broken
    cdef double time, range, least_factor
    cdef double[2] place
    cdef bint wrong(self, Py_ssize_t landmark, double* place, double reading, double now) noexcept
    cdef int save_or_restore(self, Snapshot snapshot) except -1
