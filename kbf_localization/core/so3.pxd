cdef void exponential(double x, double y, double z, double* matrix) noexcept
cdef void from_quaternion(double x, double y, double z, double w, double* matrix) noexcept
cdef void to_angles(double* matrix, double* angles) noexcept
cdef void rotate(double* matrix, double* vector, double* result) noexcept
cdef void rotate_back(double* matrix, double* vector, double* result) noexcept
cdef void compose(double* a_R_b, double* b_R_c, double* a_R_c) noexcept
cdef void transpose(double* matrix, double* result) noexcept
cdef void cross(double* a, double* b, double* result) noexcept
cdef void twist_between(double* start, double* end, double interval, double* twist) noexcept
cdef void turn(double x, double y, double z, double* matrix) noexcept
cdef void to_quaternion(double* matrix, double* quaternion) noexcept
