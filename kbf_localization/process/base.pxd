from kbf_localization.core.arrays cimport Arena
from kbf_localization.core.ekf cimport Ekf
from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.noise_estimation cimport NoiseEstimator, Noise
from kbf_localization.core.model cimport FIXED, SparseJacobian
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.process.follower cimport Follower
from kbf_localization.process.slip cimport Slip
from kbf_localization.core.so3 cimport exponential

cdef enum:
    YAW_AXIS = 5
    AXES = 6
    FORCE_AXIS = 6
    RATES = 9

cdef double LONGEST_STEP, UNKNOWN_ANGLE, MOST_STEPS, COASTING_TIME, FIX_LIFE


cdef class ProcessModel(Arena):
    cdef Ekf kalman
    cdef readonly Gaussian state
    cdef readonly NoiseEstimator noise_estimator
    cdef public Follower follower
    cdef readonly list alternatives
    cdef readonly Slip slip
    cdef SparseJacobian rows
    cdef Noise free_speed, free_turn
    cdef readonly double time, fixed_at, still_until, distance, up
    cdef readonly bint tied_to_map, spatial
    cdef Py_ssize_t[6] pose_index
    cdef Py_ssize_t[9] velocity_index, leader
    cdef double[9] led_until, measured_until, process_noise_density, denoised_rate
    cdef double[9] reference
    cdef Py_ssize_t travels
    cdef Py_ssize_t* travel_index
    cdef Py_ssize_t* travel_axis
    cdef Py_ssize_t add_travel(self, Py_ssize_t axis) except -1
    cdef bint claim(self, Py_ssize_t axis, Py_ssize_t rank, double now, double until) noexcept
    cdef double steady(self, Py_ssize_t axis) noexcept
    cdef void advance(self, double time)
    cdef int add_velocity_noise(self, double start, double dt) except -1
    cdef void add_up(self, Py_ssize_t travel, Py_ssize_t velocity, double dt) noexcept
    cdef int cap_angle(self, Py_ssize_t index) except -1
    cdef void level(self, double* force)
    cpdef bint lacks_heading(self) except -1
    cdef bint is_shaken(self) noexcept
    cpdef void calibrate(self, terms, Py_ssize_t axis, bint gyro)
    cdef void step(self, double dt)
    cdef void correct_increment(self, Py_ssize_t axis, double travel, double variance)
    cdef void rates(self, double* rates)
    cdef void place(self, double* pose, double* covariance)
    cdef void read(self, Estimate estimate)
    cpdef void show(self, Estimate estimate, pose, covariance)
    cdef void save_or_restore(self, Snapshot snapshot)
