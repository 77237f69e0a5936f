cimport cython

from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.estimator.estimator cimport Estimator
from kbf_localization.global_localization.search_state cimport SEARCHING
from kbf_localization.records.measurement cimport Measurement

cdef double INTERVAL


@cython.final
cdef class Bank:
    cdef public object settings
    cdef object new_estimator, landmarks
    cdef readonly Estimator estimator
    cdef readonly tuple estimators
    cdef readonly object gaussian_sum, trial
    cdef bint inertial, could_be_mirrored, doubts_z_axis
    cdef double weighed_at, oriented_until, tried_up
    @cython.locals(other=Estimator)
    cdef str fuse(self, Measurement measurement)
    @cython.locals(estimator=Estimator)
    cdef void weigh(self, double now)
    @cython.locals(estimator=Estimator, alone=bint)
    cdef void ask_orientation(self, double now)
    @cython.locals(estimator=Estimator)
    cdef void save_or_restore(self, Snapshot snapshot)
