cimport cython

from kbf_localization.filters.angles cimport wrap
from kbf_localization.fusion.engine cimport Engine
from kbf_localization.fusion.estimate cimport Estimate
from kbf_localization.fusion.motion cimport AXES, YAW_AXIS
from kbf_localization.fusion.rewinder cimport Rewinder
from kbf_localization.models.measurement cimport Measurement


@cython.final
cdef class Entrant:
    cdef Rewinder rewinder
    cdef Engine engine
    cdef readonly object seed, position
    cdef readonly double handicap, caution, before, score, yaw


@cython.final
cdef class Contest:
    cdef Entrant leader
    cdef list rivals
    cdef double began_at, weighed_at
    cdef bint undecided
    cdef double[3] shift
    cdef double[6] spread
    @cython.locals(shown=Rewinder, rewinder=Rewinder)
    cdef void enter(self, Engine engine, double turn, bint turned_over)
    @cython.locals(rival=Entrant)
    cdef void insert(self, Measurement measurement)
    @cython.locals(entrant=Entrant, best=Entrant)
    cdef void weigh(self)
    @cython.locals(leader=Entrant)
    cdef void promote(self, Entrant rival)
    @cython.locals(axis=Py_ssize_t)
    cdef void blend(self, Estimate estimate)
