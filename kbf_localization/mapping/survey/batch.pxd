cimport cython

from kbf_localization.core.arrays cimport doubles, indices
from kbf_localization.core.model cimport Model
from kbf_localization.models.motion.constant_twist cimport ConstantTwist2D
from kbf_localization.models.measurement.range_bearing cimport RangeBearingModel


@cython.locals(row=Py_ssize_t, arc=ConstantTwist2D)
cpdef tuple arcs(arguments, intervals, moving)
@cython.locals(row=Py_ssize_t, model=RangeBearingModel)
cpdef tuple sightings(list models, chosen, arguments, context)
@cython.locals(k=Py_ssize_t)
cdef void _run(Model model, Py_ssize_t row, double* arguments, double* values, double* slopes)
