cimport cython

from kbf_localization.filters.model cimport FIXED
from kbf_localization.fusion.motion cimport YAW_AXIS
from kbf_localization.fusion.sensors.absolute cimport Absolute
from kbf_localization.fusion.sensors.sensor cimport Sensor
from kbf_localization.fusion.spatial cimport Spatial
from kbf_localization.models.measurement cimport ORIENTATION, Measurement
from kbf_localization.models.placement cimport HEADING_OFFSET


@cython.final
cdef class Attitude(Absolute):
    @cython.locals(fused=bint)
    cdef str fuse_orientation(self, Measurement measurement, double sharing, bint aligned)
    @cython.locals(base=Spatial)
    cdef void align(self)
