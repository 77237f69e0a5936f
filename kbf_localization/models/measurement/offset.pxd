from kbf_localization.core.model cimport Model


cdef class OffsetModel(Model):
    cdef void evaluate(self)
    cdef void differentiate(self)
