cimport cython

from kbf_localization.core.so3 cimport exponential, to_quaternion, turn
from kbf_localization.io.messages.cdr_reader cimport Reader
from kbf_localization.records.measurement cimport ENTRIES, ORIENTATION, RANGE, Measurement

cdef void from_angles(double* orientation) noexcept


@cython.final
cdef class Decoder:
    cdef Reader reader
    cdef Py_ssize_t sensor
    cdef object add, drop, see_frame
    cdef int[ENTRIES] values, variances, block_ends
    cdef double[ENTRIES] scales, spread_scales
    cdef double array_scale
    cdef bint has_angles
    cdef int seconds, nanoseconds, lowest, highest, frame_field, parent_frame_field, id_field, array_field
    cdef str landmark
    cdef list where, deviations, implied
    cdef dict aliases
    cdef readonly str frame, parent_frame, unwanted
    cdef readonly Measurement newest
    cdef readonly double stamp

    @cython.locals(row=int)
    cpdef feed(self, bytes data, double received)
    @cython.locals(field=int, wanted=str, text=str)
    cdef bint is_wanted(self, int row) except -1
    cdef bint is_beyond_limits(self, int row) noexcept
    cdef note_frames(self, int row)
    @cython.locals(measurement=Measurement, entry=int, other=int, landmark=str)
    cdef Measurement measure(self, int row, double received)
