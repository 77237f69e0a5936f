cimport cython

from kbf_localization.nodes.common.rclpy_private cimport RawSubscription

cdef double LONGEST_STEP, ROUNDING


cdef class WallTime:
    cdef public double rate
    cdef object _count_clocks, _tick
    cdef double _due
    cpdef wait(self)
    @cython.locals(late=double)
    cpdef advance(self, drain)


cdef class SimulatedTime:
    cdef public double rate
    cdef readonly double now
    cdef object _tick
    cdef RawSubscription _clock
    cdef list _held
    cdef bint _started, _flowing
    cdef double _step, _heard
    cdef long long _next_tick(self, double after)
    @cython.locals(tick=cython.longlong)
    cpdef _set_clock(self, data, double previous)


cdef _sleep(double seconds)

@cython.locals(seconds=double, nanoseconds=double)
cdef double _seconds(clock) except? -1
