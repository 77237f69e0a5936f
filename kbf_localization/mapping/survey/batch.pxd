cimport cython

from kbf_localization.core.arrays cimport doubles, indices
from kbf_localization.core.model cimport Model
from kbf_localization.models.motion.constant_twist cimport Arc
from kbf_localization.models.measurement.range_bearing cimport Sighting


@cython.locals(row=Py_ssize_t, arc=Arc)
cpdef tuple arcs(arguments, intervals, moving)
@cython.locals(row=Py_ssize_t, model=Sighting)
cpdef tuple sightings(list models, chosen, arguments, context)
@cython.locals(k=Py_ssize_t)
cdef void _run(Model model, Py_ssize_t row, double* arguments, double* values, double* slopes)
