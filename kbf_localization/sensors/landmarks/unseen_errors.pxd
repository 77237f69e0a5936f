cimport cython

from kbf_localization.core.model cimport FIXED
from kbf_localization.models.measurement.range_bearing cimport LAG, SCALE
from kbf_localization.process.base cimport AXES
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.sensors.landmarks.base cimport RangeBearingSensor

cdef double UNSEEN_DRIFT, UNSEEN_BEARING_DRIFT, UNSEEN_LAG, UNSEEN_SCALE, USUAL_SCALE_ERROR

@cython.locals(share=double)
cdef int add_unseen_errors(RangeBearingSensor sensor, double typical_square, Estimate estimate) except -1
