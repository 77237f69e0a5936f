cimport cython

from kbf_localization.records.estimate cimport Estimate
from kbf_localization.nodes.localization.tf_broadcaster cimport Broadcaster
from kbf_localization.nodes.localization.outputs cimport Outputs

cdef double DISCOVERY_PERIOD, DIAGNOSTICS_PERIOD, LONGEST_WAIT


@cython.final
cdef class Session:
    cdef public bint active
    cdef readonly object close
    cdef Estimate _estimate
    cdef Outputs _outputs
    cdef Broadcaster _broadcaster
    cdef object _lock, _pipeline, _truth, _true_pose, _derived, _health, _markers, _cloud, _keeper, _time, _inputs
    cdef bint _derives
    cdef double _discovery_due, _diagnostics_due
    @cython.locals(now=double, started=double)
    cpdef run(self)
    cdef _do_chores(self, double now)
    @cython.locals(placed=Estimate, estimate=Estimate)
    cpdef _tick(self, now)
    cdef _show(self)
    cdef _diagnose(self)
