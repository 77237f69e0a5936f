cimport cython
from libc.stdint cimport int32_t, int64_t, uint32_t

from kbf_localization.records.estimate cimport Estimate


cdef char* _at(bytearray message, Py_ssize_t offset, Py_ssize_t size) except NULL

@cython.locals(microseconds=int64_t, time=int32_t[2])
cdef int _put_stamp(bytearray message, Py_ssize_t offset, double stamp) except -1

cdef Py_ssize_t _put_before(bytearray message, Py_ssize_t end, const double* values, Py_ssize_t count) except -1

cdef int _append_count(bytearray message, uint32_t count) except -1

cdef int _append_text(bytearray message, str text) except -1

@cython.locals(message=bytearray)
cpdef bytes pack_diagnostics(bytearray blank, double stamp, list statuses)

cpdef bytes pack_odometry(bytearray message, Estimate estimate, bint local)

cpdef bytes pack_pose(bytearray message, Estimate estimate)

@cython.locals(values=double[7])
cpdef patch_transform(bytearray message, Py_ssize_t start, Py_ssize_t end, double stamp, pose)
