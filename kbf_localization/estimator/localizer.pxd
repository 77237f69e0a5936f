cimport cython

from kbf_localization.estimator.bank cimport Bank
from kbf_localization.estimator.time_sync.sync cimport JUMPED, TimeSync
from kbf_localization.estimator.estimator cimport Estimator
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.sensors.sensor_stats cimport SensorStats
from kbf_localization.estimator.measurement_buffer cimport MeasurementBuffer
from kbf_localization.records.measurement cimport Measurement

cdef Py_ssize_t MOST_WAITING


cdef class OnlineLocalizer:
    cdef readonly object settings, landmarks, limits
    cdef readonly TimeSync clock
    cdef readonly Bank bank
    cdef MeasurementBuffer buffer
    cdef readonly Py_ssize_t resets
    cdef readonly list health
    cdef list geometry
    cdef readonly dict mounts
    cdef readonly double started_at, latest
    cdef public object on_measurement
    @cython.locals(health=SensorStats, earlier=Measurement)
    cpdef void add(self, Measurement measurement)
    cdef bint insert(self, Measurement measurement) except -1
    @cython.locals(health=SensorStats)
    cpdef void drop(self, Py_ssize_t sensor, str reason)
    cdef Estimate restamp(self, Estimate estimate)
    cpdef Estimate estimate(self, double now)
