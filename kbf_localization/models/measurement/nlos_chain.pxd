cimport cython

from kbf_localization.core.arrays cimport doubles


@cython.locals(k=Py_ssize_t, j=Py_ssize_t, clear=double, blocked=double, total=double)
cpdef forward_backward(potentials)
