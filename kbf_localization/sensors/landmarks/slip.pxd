cimport cython

from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.snapshot cimport Snapshot

cdef double MEMORY, THRESHOLD, CLIP, REPEAT, NOTABLE


@cython.final
cdef class SlipWatch:
    cdef double pull, information, chance_pull, alarmed_at
    cdef readonly double slipped_at
    cdef double slip(self, double innovation, double variance, double per_metre, double now) noexcept
    cdef int save_or_restore(self, Snapshot snapshot) except -1


cdef void widen_along(Gaussian state, Py_ssize_t x, Py_ssize_t y, double slip, double east, double north) noexcept
