cimport cython

from kbf_localization.fusion.estimate cimport Estimate
from kbf_localization.models.measurement cimport ORIENTATION, POSITION, Measurement


cdef class TruthMonitor:
    cdef readonly object nees
    cdef readonly double stamp
    cdef readonly double[3] true_pose, error, stddev
    cdef readonly Py_ssize_t samples
    cdef object _truths, _estimates, _series
    cdef Py_ssize_t _received, _headings, _inside_ellipse, _inside_3_sigma, _judged
    cdef double _squares, _yaw_squares, _worst

    @cython.locals(newest=Measurement)
    cpdef void add_truth(self, Measurement truth)
    @cython.locals(newest=Estimate)
    cpdef void add_estimate(self, Estimate estimate)
    @cython.locals(truth=Measurement, before=Estimate, after=Estimate, newest=Estimate)
    cdef void _match(self)
    cdef void _score(self, Measurement truth, Estimate before, Estimate after, double share)
    cdef void _judge(self, Estimate before, Estimate after, double share)


cdef double _between(double before, double after, double share) noexcept
cdef double _yaw(Measurement truth) noexcept
