cimport cython
from libc.stdint cimport uint64_t

from kbf_localization.core.arrays cimport doubles, indices
from kbf_localization.core.particles.fast_math cimport BLOCK, Block, dot_all, exp_all, f32, floats
from kbf_localization.core.particles.random cimport Stream, branch
from kbf_localization.core.snapshot cimport Snapshot

cdef enum:
    CHUNK = 16384
    TOTAL = 0
    SQUARES = 1
    FIRST = 2
    SECOND = 5
    PEAK = 14
    SUMS = 15


cdef class BlockModel:
    cdef void apply(self, float** rows, Py_ssize_t count, uint64_t key) noexcept nogil


@cython.final
cdef class ParticleSet:
    cdef readonly Py_ssize_t count
    cdef readonly double effective
    cdef readonly double[3] mean
    cdef readonly double[9] covariance
    cdef readonly object table, weights
    cdef readonly Stream stream
    cdef public object pool
    cdef object partial_sums, saved
    cdef float* data
    cdef float* weight
    cdef double* sums
    cdef uint64_t key
    cdef BlockModel motion, likelihood
    cdef void hold(self, table)
    cpdef void step(self, BlockModel motion, BlockModel likelihood)
    cpdef void work(self, Py_ssize_t chunk)
    @cython.locals(peak=float, start=Py_ssize_t, count=Py_ssize_t)
    cdef void advance(self, Py_ssize_t first, Py_ssize_t end, double* sums) noexcept nogil
    @cython.locals(start=Py_ssize_t, count=Py_ssize_t)
    cdef void add_up(self, Py_ssize_t first, Py_ssize_t end, double* sums) noexcept nogil
    @cython.locals(peak=double)
    cdef void combine(self, Py_ssize_t chunks) noexcept
    cpdef void resample(self, Py_ssize_t count, str scheme)
    cdef void save_or_restore(self, Snapshot snapshot)
