from kbf_localization.core.ekf cimport Ekf
from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.model cimport FIXED, Model

cdef double SIGNIFICANT


cdef double signal_share(Gaussian state, Py_ssize_t first) noexcept
cdef int linearize_with_heading(Ekf kalman, Model model, double share) except -1
