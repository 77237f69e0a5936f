cimport cython

from kbf_localization.records.estimate cimport Estimate
from kbf_localization.nodes.localization.outputs cimport Output
from kbf_localization.nodes.localization.poses cimport blend, compose, invert
from kbf_localization.nodes.localization.tf_listener cimport TfWatch
from kbf_localization.nodes.common.cdr_writer cimport patch_transform

cdef double LISTEN_FIRST, OTHER_CLOCK
cdef Py_ssize_t MATCHES, FIRST_TRANSFORM


@cython.final
cdef class Broadcaster:
    cdef bint sends_map, sends_odom, _listening, _following
    cdef object _node, _pipeline, _settings, _trail, _links, _rival
    cdef object _base_link_T_base, local_T_odom, _map_T_odom
    cdef Output _channel
    cdef TfWatch _watch
    cdef str _base
    cdef dict _parents
    cdef tuple _first, _layout
    cdef Py_ssize_t _matches, _middle, _tree_version
    cdef list _unheard_wheels
    cdef double _changed_at
    cdef discover(self)
    @cython.locals(local_T_base=object)
    cdef publish(self, Estimate estimate)
    cdef bint _attach(self) except -1
    cdef _await_wheels(self, local_T_base)
    cdef _forget_departed_rival(self)
    cdef _decide(self)
    cdef _extend_trail(self, double stamp, local_T_base)
    cdef _follow(self, double stamp)
    cdef _foreign_odometry(self)
    cdef _local_at(self, double stamp)
    cdef _send(self, double stamp, map_T_odom, odom_T_base)
    cdef _lay_out(self, tuple layout)
