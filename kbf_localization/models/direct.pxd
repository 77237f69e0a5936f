from kbf_localization.filters.model cimport Model


cdef class Direct(Model):
    cdef void evaluate(self)
    cdef void differentiate(self)
