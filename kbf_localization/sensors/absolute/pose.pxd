cimport cython

from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.global_localization.search_state cimport FOUND, SEARCHING, SearchState
from kbf_localization.process.base cimport AXES, YAW_AXIS
from kbf_localization.sensors.absolute.base cimport AbsolutePoseSensor
from kbf_localization.sensors.faults cimport FaultModel
from kbf_localization.records.measurement cimport ORIENTATION, POSITION, Measurement
from kbf_localization.models.measurement.pose cimport LAG

cdef double ANYWHERE
cdef Py_ssize_t SETTLED


cdef class Pose(AbsolutePoseSensor):
    cdef SearchState relocalizer
    cdef object move, track_alignment
    cdef double vague, placed_from, heading_doubt, jumped_at
    cdef FaultModel along_x, along_y
    cdef bint waits_for_fit
    cdef Py_ssize_t streak
    cdef str fuse(self, Measurement measurement)
    @cython.locals(fused=bint)
    cdef str fuse_heard(self, double stamp)
    cdef bint is_frozen(self) except -1
    cdef void age(self, double interval)
    cpdef double wander(self)
    @cython.locals(positioned=bint, axis=Py_ssize_t)
    cdef bint fuse_planar(self) except -1
    @cython.locals(axis=Py_ssize_t)
    cdef bint planar_fits(self) except -1
    cdef void align(self)
    @cython.locals(axis=Py_ssize_t)
    cdef void place(self, double heading, double variance)
    cdef void add_consider_covariance(self, Estimate estimate)
    cdef void save_or_restore(self, Snapshot snapshot)
