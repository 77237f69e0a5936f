cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t

cpdef enum:
    SIGNED, UNSIGNED, REAL, TEXT, INDEX, LIST, ITEMS

cpdef enum:
    SEQUENCE = -1
    WHOLE = -1
    BESIDE = -2
    MAX_ITEMS = 4096
    MAX_STEPS = 1024
    MAX_FIELDS = 64

cdef enum:
    MALFORMED = -1
    TOO_MANY = -2

cdef struct Step:
    int kind, size, count, mark, end

cdef struct Field:
    int kind, size, mark, depth, element

cdef struct Row:
    int parent, depth, index

cdef struct Span:
    Py_ssize_t start, count


@cython.locals(bits=uint64_t, byte=int)
cdef uint64_t load(const unsigned char* at, int size, bint big_endian) noexcept


@cython.final
cdef class Reader:
    cdef Step[MAX_STEPS] steps
    cdef Field[MAX_FIELDS] fields
    cdef int step_count, field_count, marks, item_depth, row_count
    cdef bint ros1, big_endian
    cdef bytearray row_store, span_store
    cdef Row* rows
    cdef Span* spans
    cdef bytes message
    cdef const unsigned char* data
    cdef Py_ssize_t size

    cpdef str read(self, bytes message)
    @cython.locals(count=Py_ssize_t, element=Py_ssize_t, inner=int, start=Py_ssize_t)
    cdef Py_ssize_t walk(self, int first, int end, Py_ssize_t at, int row) noexcept
    cdef Py_ssize_t aligned(self, Py_ssize_t at, int size) noexcept
    cdef Py_ssize_t after_text(self, Py_ssize_t at) noexcept
    cdef bint is_item(self, int row) noexcept
    cdef Span* span(self, int row, Field* field) noexcept
    @cython.locals(element=Py_ssize_t, at=Py_ssize_t)
    cdef Py_ssize_t locate(self, int row, Field* field) noexcept
    cdef double number(self, int row, int field) noexcept
    @cython.locals(element=Py_ssize_t, store=bytearray)
    cdef bytes numbers(self, int row, int field, double scale)
    @cython.locals(bits=uint64_t, short_bits=uint32_t, wide=double, narrow=float)
    cdef double number_at(self, Py_ssize_t at, Field* field) noexcept
    @cython.locals(shift=int)
    cdef int64_t signed_at(self, Py_ssize_t at, int size) noexcept
    @cython.locals(element=Py_ssize_t)
    cdef str text(self, int row, int field)
    @cython.locals(length=Py_ssize_t)
    cdef str text_at(self, Py_ssize_t at, Field* field)
