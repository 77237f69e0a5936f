cimport cython

from kbf_localization.core.model cimport FIXED
from kbf_localization.process.base cimport YAW_AXIS
from kbf_localization.sensors.absolute.base cimport AbsolutePoseSensor
from kbf_localization.sensors.base cimport Sensor
from kbf_localization.sensors.rates.compass_check cimport CompassCheck
from kbf_localization.process.ins cimport ErrorStateIns
from kbf_localization.records.measurement cimport ORIENTATION, Measurement
from kbf_localization.models.measurement.pose cimport HEADING_OFFSET


@cython.final
cdef class Attitude(AbsolutePoseSensor):
    cdef CompassCheck compass
    @cython.locals(fused=bint)
    cdef str fuse_orientation(self, Measurement measurement, double sharing, bint aligned)
    @cython.locals(base=ErrorStateIns)
    cdef void align(self)
