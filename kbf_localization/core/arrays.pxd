from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer

cdef void* address(array) except NULL
cdef double* doubles(array) except NULL
cdef Py_ssize_t* indices(array) except NULL


cdef class Arena:
    cdef list arrays
    cdef double* new_doubles(self, Py_ssize_t count) except NULL
    cdef Py_ssize_t* new_indices(self, Py_ssize_t count) except NULL


cdef class Buffer:
    cdef object array
    cdef double* data
    cdef readonly Py_ssize_t length, capacity
    cdef void reserve(self, Py_ssize_t extra)
