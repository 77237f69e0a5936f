cimport cython

from kbf_localization.core.snapshot cimport Tape
from kbf_localization.estimator.estimator cimport Engine
from kbf_localization.records.measurement cimport Measurement

cdef double INTERVAL


@cython.final
cdef class Bank:
    cdef public object settings
    cdef object new_engine, landmarks
    cdef readonly Engine engine
    cdef readonly tuple engines
    cdef readonly object contest, trial
    cdef readonly dict seeds
    cdef bint inertial, could_be_mirrored
    cdef Py_ssize_t z_trials
    cdef double weighed_at
    @cython.locals(other=Engine)
    cdef str fuse(self, Measurement measurement)
    @cython.locals(engine=Engine)
    cdef void weigh(self, double now)
    @cython.locals(engine=Engine)
    cdef void remember(self, Tape tape)
