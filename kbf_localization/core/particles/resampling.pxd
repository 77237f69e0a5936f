cimport cython

from kbf_localization.core.arrays cimport indices
from kbf_localization.core.particles.fast_math cimport floats


@cython.locals(size=Py_ssize_t, offset=double, total=double, edge=double, latest=Py_ssize_t)
cdef object comb(weights, Py_ssize_t count, rng)
