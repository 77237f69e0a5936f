cimport cython

cdef enum:
    BLOCK = 256

ctypedef float[BLOCK] Block


cdef inline float f32(float value) noexcept nogil:
    return value


cdef float* floats(array) except NULL
cdef void wrap_all(float* angles, Py_ssize_t count) noexcept nogil
cdef void sincos_all(float* angles, float* sines, float* cosines, Py_ssize_t count) noexcept nogil
@cython.locals(angle=float)
cdef void atan2_all(float* ys, float* xs, float* angles, Py_ssize_t count) noexcept nogil
@cython.locals(bits=int, exponent=int, mantissa=float)
cdef void log_all(float* values, Py_ssize_t count) noexcept nogil
@cython.locals(bits=int, power=float, halvings=int)
cdef void exp_all(float* values, float* results, Py_ssize_t count) noexcept nogil
@cython.locals(total=double)
cdef double dot_all(float* first, float* second, Py_ssize_t count) noexcept nogil
