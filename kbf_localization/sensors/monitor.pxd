from kbf_localization.diagnostics.sensor_stats cimport SensorStats
from kbf_localization.sensors.base cimport Sensor

cdef double LATELY, PATIENCE, OVERCONFIDENT_NIS
cdef Py_ssize_t ENOUGH

cpdef list check(Sensor sensor, SensorStats health, double now, double running_for)
