cimport cython

from kbf_localization.records.estimate cimport Estimate
from kbf_localization.records.measurement cimport POSITION, Measurement
from kbf_localization.core.so3 cimport from_quaternion, rotate, twist_between


cdef class GroundTruthEvaluator:
    cdef readonly object nees
    cdef readonly double stamp
    cdef readonly bint spatial
    cdef readonly double[7] true_pose
    cdef readonly double[6] error, stddev
    cdef readonly Py_ssize_t samples
    cdef object _truths, _estimates, _series
    cdef Py_ssize_t _received, _headings, _inside_ellipse, _inside_3_sigma, _judged
    cdef double _squares, _worst
    cdef double[6] _axis_squares

    @cython.locals(newest=Measurement)
    cpdef void add_truth(self, Measurement truth)
    @cython.locals(newest=Estimate)
    cpdef void add_estimate(self, Estimate estimate)
    @cython.locals(truth=Measurement, before=Estimate, after=Estimate, newest=Estimate)
    cdef void _match(self)
    cdef void _score(self, Measurement truth, Estimate before, Estimate after, double share)
    cdef void _compare_orientations(self, Estimate before, Estimate after, double share)
    @cython.locals(axis=int, row=int, column=int)
    cdef void _judge(self, Estimate before, Estimate after, double share)


cdef double _between(double before, double after, double share) noexcept
