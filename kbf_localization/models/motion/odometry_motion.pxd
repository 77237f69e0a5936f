from libc.stdint cimport uint64_t

from kbf_localization.core.particles.particle_set cimport BlockModel
from kbf_localization.core.particles.fast_math cimport Block, f32, sincos_all, wrap_all
from kbf_localization.core.particles.random cimport branch, normals


cdef class OdometryMotionModel(BlockModel):
    cdef public double[3] start, pull
    cdef public double[2] travel
    cdef public double kept
    cdef public double[9] root
    cdef void apply(self, float** rows, Py_ssize_t count, uint64_t key) noexcept nogil
