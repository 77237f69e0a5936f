cdef class Estimate:
    cdef public double stamp
    cdef public str status
    cdef public double[7] pose, local_pose
    cdef public double[36] covariance, twist_covariance, local_covariance
    cdef public double[6] twist
    cdef public double[3] angles
