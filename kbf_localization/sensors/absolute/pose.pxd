cimport cython

from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.global_localization.search_state cimport FOUND, SEARCHING, SearchState
from kbf_localization.process.base cimport AXES, YAW_AXIS
from kbf_localization.sensors.absolute.base cimport ANY_ANGLE, ANYWHERE
from kbf_localization.sensors.absolute.offset cimport OffsetSensor
from kbf_localization.records.measurement cimport ORIENTATION, POSITION, Measurement
from kbf_localization.models.measurement.pose cimport LAG


cdef class Pose(OffsetSensor):
    cdef SearchState relocalizer
    cdef object move, track_alignment
    cdef double vague, placed_from, heading_doubt
    cdef bint waits_for_fit
    cdef str fuse(self, Measurement measurement)
    @cython.locals(fused=bint)
    cdef str fuse_heard(self, Measurement measurement)
    cdef void age(self, double interval)
    cpdef double wander(self)
    @cython.locals(positioned=bint, axis=Py_ssize_t)
    cdef bint fuse_planar(self, Measurement measurement, double interval) except -1
    cdef void align(self)
    @cython.locals(axis=Py_ssize_t)
    cdef void place(self, double heading, double variance)
    cdef void save_or_restore(self, Snapshot snapshot)
