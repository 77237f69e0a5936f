from kbf_localization.core.robust cimport student_density
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.models.measurement.nlos cimport excess_density
from kbf_localization.sensors.faults cimport FaultMode, FaultModel
from kbf_localization.sensors.landmarks.nlos_rates cimport NlosRates

cdef double ROUGHNESS, MOVED_SPREAD, LEAST_EXCESS, LEAST_MOVE, PLAIN_EXCESS, PLAIN_FAULT, UNSEEN_ONSET, MOST_SHARING, STEADY_SQUARE


cdef class NlosMode(FaultMode):
    cdef double needs_excess
    cdef double first_density(self, double innovation, double variance) noexcept


cdef class LandmarkHealth(FaultModel):
    cdef readonly NlosMode nlos
    cdef readonly FaultMode moved
    cdef readonly double exposure, steady_offset, steady_readings, steady_for, faulty_for, largest
    cpdef void clear(self)
    cdef void expose(self, double elapsed, double travelled, NlosRates rates)
    cdef double weigh_range(self, double innovation, double variance, double noise) except -1
    cdef void weigh_bearing(self, double innovation, double variance)
    cdef double hidden_variance(self) noexcept
    cpdef double offset(self) except? -1
    cpdef bint outlasts_nlos(self, double exposure, double dwells) except -1
    cdef int save_or_restore(self, Snapshot snapshot) except -1
