cimport cython

from kbf_localization.nodes.common.rclpy_private cimport RawSubscription


@cython.final
cdef class Inputs:
    cdef object _node, _pipeline
    cdef list _topics, _inboxes
    cdef RawSubscription _static
    cdef double _started
    @cython.locals(inbox=RawSubscription)
    cpdef drain(self, list arrivals)
