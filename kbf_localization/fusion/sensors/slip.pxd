cimport cython

from kbf_localization.filters.tape cimport Tape

cdef double MEMORY, THRESHOLD, CLIP, REPEAT, NOTABLE


@cython.final
cdef class SlipWatch:
    cdef double pull, information, chance_pull, alarmed_at
    cdef readonly double slipped_at
    cdef double slip(self, double residual, double variance, double per_metre, double now) noexcept
    cdef void remember(self, Tape tape) noexcept
