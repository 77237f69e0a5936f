cimport cython

from kbf_localization.core.arrays cimport doubles
from kbf_localization.filters._dense cimport Dense, inner
from kbf_localization.core.step_log cimport StepLog
from kbf_localization.core.model cimport Model
from kbf_localization.filters._checked_array cimport CheckedArray, all_finite, entries
from kbf_localization.core.smoother cimport BrysonFrazierSmoother
from kbf_localization.core.snapshot cimport Snapshot

cdef double STILL


cdef class Linear(Model):
    cdef double* matrix
    cdef void evaluate(self)
    cdef void differentiate(self)


cdef class KalmanFilter(Dense):
    cdef CheckedArray transition, observation, steering, control
    cdef Linear motion
    cdef dict sensors
    cdef Linear sensor(self, Py_ssize_t outputs)
    cdef void apply(self, Linear model, double* matrix)
    cdef void move(self, Py_ssize_t step, double* u, Py_ssize_t controls, bint settled)
    cdef void sense(self, Linear model, Py_ssize_t step, double* z, bint settled)
    cdef bint repeats(self, double* earlier) noexcept
    cdef Linear predict_measurement(self, z, H, R)
    @cython.locals(steps=Py_ssize_t, m=Py_ssize_t, controls=Py_ssize_t, steady=bint, settled=bint)
    cdef object run(self, zs, us, F, Q, H, R, B, seen, bint smoothed)
    @cython.locals(step=Py_ssize_t, adjoint=BrysonFrazierSmoother)
    cdef void revise(self, double* means, double* covariances, list ends)
    cdef void store(self, double* means, double* covariances, Py_ssize_t step, bint settled)
