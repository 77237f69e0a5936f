cimport cython

from kbf_localization.core.arrays cimport doubles
from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.step_log cimport StepLog
from kbf_localization.core.noise_estimation cimport NoiseEstimator
from kbf_localization.core.snapshot cimport Snapshot
from kbf_localization.estimator.time_sync.delay_watch cimport DelayWatches
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.global_localization.search_state cimport VERIFYING, FOUND, SEARCHING, SearchState
from kbf_localization.process.base cimport FIX_LIFE, YAW_AXIS, ProcessModel
from kbf_localization.sensors.base cimport Sensor
from kbf_localization.records.measurement cimport Measurement

cdef double SHORTEST_WINDOW, LONGEST_WINDOW, WINDOW_FIXES, WINDOW_TRAVEL
cdef Py_ssize_t LONGEST_LOG, PROOF


@cython.final
cdef class Estimator:
    cdef readonly Gaussian state
    cdef readonly StepLog step_log
    cdef readonly NoiseEstimator noise_estimator
    cdef readonly ProcessModel motion
    cdef readonly list sensors, ranks
    cdef readonly object earth, slam_map
    cdef bint only_landmarks, awaits_heading
    cdef readonly DelayWatches delays
    cdef Snapshot present
    cdef public double heading_spread
    cdef readonly bint doubts_z_axis
    cdef double started_at, learned_at, learned_from
    cdef Py_ssize_t fixes, proven_fixes
    cdef readonly SearchState relocalizer
    @cython.locals(sensor=Sensor)
    cpdef str fuse(self, Measurement measurement)
    @cython.locals(sensor=Sensor, due=bint, informed=bint)
    cdef void learn_if_due(self, double now)
    @cython.locals(sensor=Sensor)
    cpdef void move_to(self, pose, covariance, particles)
    cdef void follow_search(self)
    cpdef void take_over(self, Estimator shown)
    cdef bint is_shaken(self) noexcept
    @cython.locals(snapshot=Snapshot, start=Py_ssize_t, k=Py_ssize_t)
    cpdef void copy(self, Estimator other)
    cpdef str status(self, double time)
    @cython.locals(unplaced=bint)
    cpdef Estimate estimate(self, double time)
    @cython.locals(sensor=Sensor, searching=bint)
    cpdef Estimate predict(self, double time)
    @cython.locals(sensor=Sensor)
    cdef void save_or_restore(self, Snapshot snapshot)
