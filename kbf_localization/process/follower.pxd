from kbf_localization.core.model cimport Model
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.records.estimate cimport Estimate


cdef class Follower:
    cdef void start(self, particles)
    cdef void observe(self, Model model, double reading, double noise, double blocked)
    cdef void settle(self)
    cdef void read(self, Estimate estimate)
    cdef void save_or_restore(self, Snapshot snapshot)
