from libc.stdint cimport uint64_t

from kbf_localization.filters.cloud cimport BlockModel
from kbf_localization.filters.lanes cimport Block, f32, sincos_all, wrap_all
from kbf_localization.filters.random cimport branch, normals


cdef class Stride(BlockModel):
    cdef public double[3] start, pull
    cdef public double[2] travel
    cdef public double kept
    cdef public double[9] root
    cdef void apply(self, float** rows, Py_ssize_t count, uint64_t key) noexcept nogil
