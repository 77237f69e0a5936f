cimport cython

from kbf_localization.estimator.time_sync.stamp_monitor cimport CONFIRM, StampMonitor
from kbf_localization.estimator.time_sync.clock_model cimport AHEAD, LATE, ClockModel
from kbf_localization.records.measurement cimport Measurement

cpdef enum:
    FUSE = 0
    JUMPED = 1


cdef class TimeSync:
    cdef object settings
    cdef list sensors
    cdef ClockModel clock_model
    cdef double tolerance, late, started, disorder, set_back_at
    cdef double old_stamp, old_received, jump_size
    cdef readonly int jumps, restarts
    cdef object doubted
    cdef readonly list backlog

    cdef readonly double set_back
    cdef void make_continuous(self, Measurement m)
    cpdef int align(self, Measurement m)
    cpdef double stamp(self, double now)
    cdef void _forget(self)
    cdef int _restart(self, Measurement m)
    @cython.locals(each=Measurement, sensor=StampMonitor)
    cdef list _leading_up_to(self, Measurement m)
    cdef int _jump(self, Measurement m, double size)
    cdef bint _trails(self, double stamp, double received)
    cdef bint _unusable(self, StampMonitor sensor, double stamp, double now)
    cdef double _latest_allowed(self, StampMonitor sensor, double stamp, double received)
    cdef int _judge(self, Measurement m, StampMonitor sensor, double stamp, double now)
    @cython.locals(other=StampMonitor)
    cdef bint _others_heard(self, StampMonitor sensor)
    cdef int _accept(self, Measurement m, StampMonitor sensor, double stamp)
    @cython.locals(other=StampMonitor, agreeing=int, dissenters=int)
    cdef int _dispute(self, Measurement m, StampMonitor sensor, double stamp, double now)
    @cython.locals(sensor=StampMonitor)
    cdef void _shift(self, double received)
