cimport cython

from kbf_localization.nodes.common.rclpy_private cimport RawSubscription


@cython.final
cdef class TfWatch:
    cdef dict links, _children
    cdef object own, _node, _reader, _count_publishers
    cdef RawSubscription _inbox
    cdef Py_ssize_t _publishers
    cdef bint discover(self) except -1
    cdef bint update(self) except -1
    cdef rest(self)
