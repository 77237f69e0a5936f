cimport cython

from kbf_localization.core.angles cimport wrap
from kbf_localization.core.noise_estimation cimport Noise
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.core.so3 cimport compose, cross, exponential, rotate, rotate_back, to_angles
from kbf_localization.global_localization.search_state cimport FOUND, SEARCHING, SearchState
from kbf_localization.models.measurement.custom cimport MOTION, CustomModel
from kbf_localization.process.base cimport AXES, YAW_AXIS
from kbf_localization.process.planar cimport PlanarProcess
from kbf_localization.records.measurement cimport ENTRIES, Measurement
from kbf_localization.sensors.base cimport Sensor


cdef class MountedModel(CustomModel):
    cdef CustomSensor sensor
    cdef void mount(self, CustomSensor sensor)
    cdef void locate(self, double* s)


cdef class CustomSensor(Sensor):
    cdef object kind
    cdef SearchState relocalizer
    cdef readonly MountedModel model
    cdef list noises, given
    cdef double[ENTRIES] unit
    cdef str fuse(self, Measurement measurement)
    cdef str fuse_values(self, Measurement measurement)
    @cython.locals(noise=Noise)
    cdef str fuse_value(self, Py_ssize_t k, double reading, double stated)
    cdef void save_or_restore(self, Snapshot snapshot)
