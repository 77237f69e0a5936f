cdef double FREEDOM, PEAK

cdef double student_density(double error, double variance) noexcept
