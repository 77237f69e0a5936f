cimport cython
from libc.stdint cimport uint32_t, uint64_t

from kbf_localization.core.particles.fast_math cimport Block, f32, log_all, sincos_all

cdef uint64_t GOLDEN, FIRST_MIX, SECOND_MIX


@cython.final
cdef class Stream:
    cdef uint64_t seed
    cdef public Py_ssize_t drawn
    cdef uint64_t key(self) noexcept


cdef uint64_t branch(uint64_t key, uint64_t number) noexcept nogil
@cython.locals(low=uint32_t, high=uint32_t, bits=uint32_t, i=int)
cdef void uniforms(uint64_t key, float* values, int count) noexcept nogil
cdef void normals(uint64_t key, float* values, Py_ssize_t count) noexcept nogil
