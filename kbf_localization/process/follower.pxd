from kbf_localization.core.model cimport Model
from kbf_localization.core.snapshot cimport Tape
from kbf_localization.records.estimate cimport Estimate


cdef class Follower:
    cdef void start(self, particles)
    cdef void observe(self, Model model, double reading, double noise, double blocked)
    cdef void settle(self)
    cdef void read(self, Estimate estimate)
    cdef void remember(self, Tape tape)
