cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.core.so3 cimport compose, exponential, rotate
from kbf_localization.process.base cimport ProcessModel
from kbf_localization.records.measurement cimport POSITION, RANGE, Measurement
from kbf_localization.sensors.base cimport Sensor

cdef double TRAIL_STEP, SPACING, LEAST_TRAVEL


@cython.final
cdef class DelayWatch:
    cdef Sensor sensor
    cdef ProcessModel motion
    cdef object earth, traits
    cdef dict places
    cdef tuple readings, held
    cdef Py_ssize_t lag
    cdef readonly double delay
    cdef double variance, suspected, wait, looked_at, looked_from, found_at
    cdef str fuse(self, Measurement measurement, tuple trail)
    @cython.locals(sensor=Sensor)
    cdef str fuse_from_then(self, Measurement measurement, double now, tuple trail)
    cdef bint revise(self, Measurement measurement, tuple trail) except -1
    @cython.locals(place=tuple, earlier=tuple)
    cdef void note(self, Measurement measurement)
    cdef void save_or_restore(self, Snapshot snapshot)


@cython.final
cdef class DelayWatches:
    cdef readonly list watches
    cdef tuple trail
    cdef double trailed_at
    cdef bint changed
    @cython.locals(watch=DelayWatch)
    cdef str fuse(self, Sensor sensor, Measurement measurement)
    @cython.locals(watch=DelayWatch)
    cdef void save_or_restore(self, Snapshot snapshot)
