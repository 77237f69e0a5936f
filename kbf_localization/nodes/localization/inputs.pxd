cimport cython

from kbf_localization.nodes.common.rclpy_private cimport Inbox


@cython.final
cdef class Inputs:
    cdef object _node, _pipeline
    cdef list _topics, _inboxes
    cdef Inbox _static
    cdef double _started
    @cython.locals(inbox=Inbox)
    cpdef drain(self, list arrivals)
