cimport cython

from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.sensors.faults cimport FaultMode

cdef double USUAL_DWELL, LONGEST_DWELL, USUAL_SHARE, LEAST_SHARE, MEMORY, LEAST_LOSS, LOSS_PROOF, LOSS_MEMORY, GAP
cdef double PERIOD_STEP, PERIOD_QUANTILE


@cython.final
cdef class NlosRates:
    cdef public double onset, recovery, share
    cdef readonly double period, clear_readings, clear_loss, blocked_loss
    cdef bint missed
    cdef void hear(self, double elapsed) noexcept
    cdef bint loss_tells(self) noexcept
    cdef double loss_odds(self, double exposure) noexcept
    cdef double needs_excess(self) noexcept
    cdef void learn(self, FaultMode nlos, double recovered, double exposure, double innovation) noexcept
    cdef int save_or_restore(self, Snapshot snapshot) except -1
