cimport cython

from kbf_localization.core.noise_estimation cimport Noise
from kbf_localization.core.model cimport FIXED
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.estimator.estimator cimport Estimator
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.global_localization.search_state cimport FOUND, SEARCHING
from kbf_localization.process.base cimport AXES
from kbf_localization.records.measurement cimport Measurement


@cython.final
cdef class BatchRunner:
    cdef readonly Estimator estimator
    cdef readonly list learned, motion_states
    cpdef bint found(self)
    cpdef bint searching(self)
    cpdef str fuse(self, Measurement measurement)
    cpdef str fuse_again(self, Measurement measurement)
    cpdef void advance(self, double time)
    cpdef Estimate estimate(self, double time)
    @cython.locals(noise=Noise)
    cpdef void hold(self, list levels)
    cpdef void trim_log(self)
    cpdef Snapshot save(self)
    cpdef void restore(self, Snapshot snapshot)
