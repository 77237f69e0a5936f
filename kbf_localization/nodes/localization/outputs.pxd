cimport cython

from kbf_localization.records.estimate cimport Estimate
from kbf_localization.nodes.localization.poses cimport compose, invert
from kbf_localization.nodes.common.cdr_writer cimport pack_odometry, pack_pose

cdef double UNHEARD_POSE_PERIOD


@cython.final
cdef class Output:
    cdef readonly object publisher, send, listeners
    cdef readonly bytearray message


@cython.final
cdef class Outputs:
    cdef readonly str frame
    cdef object _node
    cdef Output _filtered, _local, _pose, _nees, _status
    cdef str _last_status
    cdef double _pose_stamp
    cdef publish(self, Estimate estimate)
    cdef publish_local(self, Estimate estimate, local_T_odom)
    cdef publish_nees(self, nees)
    cdef publish_status(self, str status)


cdef _move_local(Estimate estimate, odom_T_local)
