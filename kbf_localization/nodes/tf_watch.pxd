cimport cython

from kbf_localization.nodes.inbox cimport Inbox


@cython.final
cdef class TfWatch:
    cdef dict links, _children
    cdef object own, _node, _reader
    cdef Inbox _inbox
    cdef Py_ssize_t _publishers
    cdef bint discover(self) except -1
    cdef update(self)
    cdef rest(self)
