cimport cython

from kbf_localization.filters.arrays cimport doubles, indices
from kbf_localization.filters.model cimport Model
from kbf_localization.models.arc cimport Arc
from kbf_localization.models.sighting cimport Sighting


@cython.locals(row=Py_ssize_t, arc=Arc)
cpdef tuple arcs(arguments, intervals, moving)
@cython.locals(row=Py_ssize_t, model=Sighting)
cpdef tuple sightings(list models, chosen, arguments, context)
@cython.locals(k=Py_ssize_t)
cdef void _run(Model model, Py_ssize_t row, double* arguments, double* values, double* slopes)
