cimport cython

from kbf_localization.core.arrays cimport doubles
from kbf_localization.core.robust cimport student_density

cdef double EXCESS_SCALE, SHORTEST_EXCESS

cdef double excess_density(double error, double variance) noexcept
@cython.locals(count=Py_ssize_t, k=Py_ssize_t, error=double, variance=double)
cpdef tuple densities(errors, variances)
