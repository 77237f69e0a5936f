cimport cython

from kbf_localization.filters.arrays cimport indices
from kbf_localization.filters.lanes cimport floats


@cython.locals(size=Py_ssize_t, offset=double, total=double, edge=double, latest=Py_ssize_t)
cdef object comb(weights, Py_ssize_t count, rng)
