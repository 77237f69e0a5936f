from kbf_localization.core.model cimport Model

cdef enum:
    X, Y, YAW, VX, VY, VYAW, SPEED_SCALE, TURN_SCALE, TRAVEL_ANGLE, VEER, TURN_BIAS, SPEED_BIAS, ARC_ARITY


cdef class ConstantTwist2D(Model):
    cdef double dt, steered, moving
    cdef double half_turn, chord, along_x, along_y, dx, dy
    cdef double turn_rate(self) noexcept
    cdef void evaluate(self)
    cdef void differentiate(self)
    cdef void regress_on(self, double vx, double vyaw) noexcept
    cdef void differentiate_axis(self, Py_ssize_t axis, double step, double swing, double per_vx, double per_vy) noexcept
