cimport cython

from kbf_localization.core.robust cimport student_density
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.models.measurement.nlos cimport excess_density
from kbf_localization.sensors.faults cimport FaultMode, FaultModel

cdef double USUAL_DWELL, USUAL_SHARE, LONGEST_DWELL, LEAST_SHARE, MEMORY, ROUGHNESS, STEADY_SQUARE, K_FLOOR, K_MOVED, LOSS_MEMORY


@cython.final
cdef class NlosRates:
    cdef public double onset, recovery, share, period, clear_loss, blocked_loss
    cdef bint missed
    cdef void hear(self, double elapsed) noexcept
    cdef void learn(self, LandmarkHealth health, double exposure) noexcept
    cdef int save_or_restore(self, Snapshot snapshot) except -1


cdef class NlosMode(FaultMode):
    cdef double first_density(self, double innovation, double variance) noexcept


cdef class LandmarkHealth(FaultModel):
    cdef readonly FaultMode nlos, moved
    cdef readonly double steady_offset, steady_for, faulty_for
    cpdef void clear(self)
    cdef void expose(self, double exposure, NlosRates rates)
    cdef double weigh_range(self, double innovation, double variance, double noise) except -1
    cdef void weigh_bearing(self, double innovation, double variance)
    cpdef double offset(self) except? -1
    cpdef bint outlasts_nlos(self, double exposure, double dwells) except -1
    cdef int save_or_restore(self, Snapshot snapshot) except -1
