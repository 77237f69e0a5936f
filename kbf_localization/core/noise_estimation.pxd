cimport cython

from kbf_localization.core.arrays cimport Buffer
from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.step_log cimport MEASUREMENT_NOISE, SCALING, STATE_NOISE, TRANSITION, UPDATE, StepLog
from kbf_localization.core.snapshot cimport Snapshot

cdef enum:
    PROBES = 4

cdef double PRIOR_WEIGHT, MEMORY, LEAST_INFORMATION, CLIPPED_SQUARE, SURPRISE


@cython.final
cdef class Noise:
    cdef Py_ssize_t source
    cdef readonly double level, lowest, highest, weight
    cdef double[4] seen
    cdef double diagonal
    cdef readonly bint learn
    cdef void step(self, bint may_fall) noexcept


@cython.final
cdef class NoiseEstimator:
    cdef Gaussian state
    cdef StepLog step_log
    cdef readonly list noises
    cdef Buffer adjoint
    cdef Py_ssize_t block_start, signs
    cdef double[4] error
    cpdef Noise noise(self, double level, double lowest, double highest, bint learn)
    cdef int add_process_noise(self, Py_ssize_t state, Noise noise, double amount) except -1
    cdef int attribute(self, Noise noise, double amount) except -1
    @cython.locals(noise=Noise, at=Py_ssize_t)
    cdef void learn(self, bint may_fall)
    cdef void undo_update(self, double* record) noexcept
    @cython.locals(noise=Noise)
    cdef int tally(self, double* record, double* error) except -1
    @cython.locals(noise=Noise)
    cdef void save_or_restore(self, Snapshot snapshot)


cdef Py_ssize_t whole(double number) noexcept
cdef void add_row(double* row, double* probes, double* adjoint, Py_ssize_t width) noexcept
cdef void undo_transition(double* record, double* adjoint, double* held, Py_ssize_t width) noexcept
