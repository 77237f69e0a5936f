from kbf_localization.fusion.health cimport Health
from kbf_localization.fusion.sensors.sensor cimport Sensor

cdef double LATELY, PATIENCE, OVERCONFIDENT_NIS
cdef Py_ssize_t ENOUGH

cpdef list check(Sensor sensor, Health health, double now, double running_for)
