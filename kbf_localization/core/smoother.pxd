cimport cython

from kbf_localization.core.arrays cimport doubles
from kbf_localization.core.gaussian cimport Gaussian, add_scaled
from kbf_localization.core.step_log cimport SCALING, TRANSITION, UPDATE, StepLog
from kbf_localization.core.noise_estimation cimport add_row, undo_transition, whole


@cython.final
cdef class BrysonFrazierSmoother:
    cdef Py_ssize_t size
    cdef object table, work
    cdef double* rows
    cdef double* scratch
    cpdef void undo(self, StepLog step_log, Py_ssize_t length)
    @cython.locals(information=double, error=double)
    cdef void undo_update(self, double* record) noexcept
    cdef void undo_rows(self, double* record) noexcept
    cdef void undo_scaling(self, Py_ssize_t state, double factor) noexcept
    @cython.locals(k=Py_ssize_t, j=Py_ssize_t, first=Py_ssize_t, second=Py_ssize_t)
    cpdef void smooth(self, Gaussian state, list wanted)
