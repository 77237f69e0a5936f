cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.core.model cimport FIXED
from kbf_localization.core.robust cimport student_density
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.models.measurement.pose cimport FAST_DRIFT, STEP
from kbf_localization.process.base cimport FIX_LIFE, FORCE_AXIS, YAW_AXIS
from kbf_localization.records.measurement cimport Measurement
from kbf_localization.sensors.absolute.base cimport ANY_ANGLE, ANYWHERE, JUMP_ODDS, AbsolutePoseSensor
from kbf_localization.sensors.faults cimport FaultModel


cdef class OffsetSensor(AbsolutePoseSensor):
    cdef bint odometry, stepped, following
    cdef Py_ssize_t first, fitted
    cdef double jump_odds, overstay, stepped_at, reported_until
    cdef str fault
    cdef double[3] held_at
    cdef void aim(self, Py_ssize_t axis)
    cdef double claimed(self, Py_ssize_t axis) noexcept
    @cython.locals(faults=FaultModel, x=double, y=double, yaw=double)
    cdef bint is_stale(self) except -1
    @cython.locals(axis=Py_ssize_t)
    cdef bint judge(self, Measurement measurement, double interval) except -1
    cdef bint is_foreseen(self, Py_ssize_t axis) noexcept
    cdef void save_or_restore(self, Snapshot snapshot)
