cimport cython
from libc.stdint cimport uint64_t

from kbf_localization.core.arrays cimport Buffer
from kbf_localization.core.particles.particle_set cimport BlockModel
from kbf_localization.core.particles.fast_math cimport Block, atan2_all, f32, log_all, sincos_all, wrap_all
from kbf_localization.core.model cimport Model
from kbf_localization.core.robust cimport FREEDOM, PEAK
from kbf_localization.core.so3 cimport compose
from kbf_localization.models.measurement.nlos cimport EXCESS_SCALE, SHORTEST_EXCESS
from kbf_localization.models.measurement.range_bearing cimport DEPTH, SCALE, RangeBearingModel

cdef enum:
    TARGET = 0
    ANGULAR, GAIN, STDDEV, BLOCKED, SLOPE
    LINE = 8
    ARM = 11
    AXES = 13
    WIDTH = 22
    PER_LOG = 6

cdef double FLOOR


cdef class LandmarkLikelihood(BlockModel):
    cdef Buffer table
    cpdef void clear(self)
    @cython.locals(sighting=RangeBearingModel)
    cdef void put(self, Model model, double reading, double variance, double blocked, double* slope)
    @cython.locals(readings=Py_ssize_t)
    cdef void apply(self, float** rows, Py_ssize_t count, uint64_t key) noexcept nogil


cdef void subtract_sighting(
    double* entry, float** rows, float* sines, float* cosines, float* residuals, Py_ssize_t count
) noexcept nogil
cdef void multiply_likelihood(double* entry, float* residuals, float* product, Py_ssize_t count) noexcept nogil
