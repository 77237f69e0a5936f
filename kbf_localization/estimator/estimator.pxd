cimport cython

from kbf_localization.core.arrays cimport doubles
from kbf_localization.core.gaussian cimport Gaussian
from kbf_localization.core.step_log cimport Journal
from kbf_localization.core.noise_estimation cimport Learner
from kbf_localization.core.snapshot cimport Tape
from kbf_localization.records.estimate cimport Estimate
from kbf_localization.global_localization.relocalizer cimport DOUBTING, FOUND, SEARCHING, Finder
from kbf_localization.process.base cimport FIX_LIFE, YAW_AXIS, Motion
from kbf_localization.sensors.base cimport Sensor
from kbf_localization.records.measurement cimport Measurement

cdef double SHORTEST_LESSON, LONGEST_LESSON, LESSON_FIXES, LESSON_TRAVEL
cdef Py_ssize_t LONGEST_JOURNAL, PROOF


@cython.final
cdef class Engine:
    cdef readonly Gaussian state
    cdef readonly Journal journal
    cdef readonly Learner learner
    cdef readonly Motion motion
    cdef readonly list sensors, ranks
    cdef readonly object earth, atlas
    cdef bint only_landmarks, awaits_heading
    cdef Tape present
    cdef double started_at, lesson_at, lesson_from
    cdef Py_ssize_t fixes, proven_fixes
    cdef readonly Finder finder
    @cython.locals(sensor=Sensor)
    cpdef str fuse(self, Measurement measurement)
    @cython.locals(sensor=Sensor, due=bint, informed=bint)
    cdef void learn_if_due(self, double now)
    @cython.locals(sensor=Sensor)
    cpdef void move_to(self, pose, covariance, particles)
    cdef void follow_search(self)
    cdef bint is_shaken(self) noexcept
    @cython.locals(tape=Tape)
    cpdef void copy(self, Engine other)
    cpdef str status(self, double time)
    @cython.locals(unplaced=bint)
    cpdef Estimate estimate(self, double time)
    @cython.locals(sensor=Sensor, searching=bint)
    cpdef Estimate predict(self, double time)
    @cython.locals(sensor=Sensor)
    cdef void remember(self, Tape tape)
