cimport cython

from kbf_localization.core.arrays cimport doubles, indices
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.records.measurement cimport ENTRIES, Measurement


@cython.final
cdef class Spool:
    cdef object kind, row, file, arrays, read, write, __weakref__
    cdef Snapshot snapshot
    cdef dict texts
    cdef list by_number
    cdef Py_ssize_t length, position, array_bytes
    cdef void transfer(self, move, Py_ssize_t index)
    cdef void save_or_restore(self, item)
    cdef void remember_measurement(self, Measurement m)
    cdef bytes transfer_array(self, bytes packed, Py_ssize_t start, Py_ssize_t size)
    cdef void remember_estimate(self, Estimate estimate)
    cdef object text(self, value)


@cython.final
cdef class Selection:
    cdef readonly object source, rows, stamps
    cdef Py_ssize_t* row_at
    cdef double* stamp_at
    @cython.locals(measurement=Measurement)
    cdef Measurement at(self, Py_ssize_t index)
