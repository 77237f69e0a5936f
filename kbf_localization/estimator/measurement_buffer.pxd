cimport cython

from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.estimator.bank cimport Bank
from kbf_localization.estimator.estimator cimport Estimator
from kbf_localization.sensors.sensor_stats cimport SensorStats
from kbf_localization.records.measurement cimport Measurement

cdef Py_ssize_t LONGEST_HISTORY, SPACING, CALM_SPACING, CALM, NUMBERS_PER_MEASUREMENT


@cython.final
cdef class Checkpoint:
    cdef Snapshot snapshot
    cdef Py_ssize_t position
    cdef readonly tuple estimators
    cdef list log_starts
    cdef double stamp


@cython.final
cdef class MeasurementBuffer:
    cdef Bank bank
    cdef list health, history, checkpoints, spares
    cdef double window, newest
    cdef Py_ssize_t done, earliest_new, in_order
    @cython.locals(oldest=Checkpoint)
    cdef bint insert(self, Measurement measurement) except -1
    cdef bint precedes(self, Measurement first, Measurement second) except -1
    @cython.locals(measurement=Measurement, health=SensorStats, last=Checkpoint, estimator=Estimator, costly=bint)
    cdef void process(self)
    @cython.locals(checkpoint=Checkpoint)
    cdef void rewind(self, Py_ssize_t position)
    @cython.locals(checkpoint=Checkpoint, estimator=Estimator)
    cdef void save(self, double stamp)
    @cython.locals(checkpoint=Checkpoint, estimator=Estimator)
    cdef void expire(self)
    cdef void forget(self)
