"""Planar motion at a constant twist: the exponential map of SE(2).

It is the velocity motion model of Thrun, Burgard and Fox, Probabilistic Robotics (2005), section 5.3.
"""

import cython
from cython.cimports.libc.math import cos, sin

from kbf_localization.core.model import Model

if not cython.compiled:
    X, Y, YAW, VX, VY, VYAW, SPEED_SCALE, TURN_SCALE, TRAVEL_ANGLE, VEER, TURN_BIAS, SPEED_BIAS, ARC_ARITY = range(13)


class ConstantTwist2D(Model):
    """The pose x, y, yaw after `dt` seconds.

        turn = (vyaw / turn_scale + veer vx + turn_bias) dt
        (x, y) += Rot(yaw + travel_angle + turn / 2) (vx + speed_bias, vy) dt sinc(turn / 2) / speed_scale

    The twist is in the units of the sensors that report it, and their calibration is applied here rather than in
    their own model. There it would be learned from nothing, since a smaller scale always makes the motion smoother.
    The two biases act only while `moving`. Unless `steered`, vx and vy are along the map's axes.
    """

    half_turn: float
    chord: float
    along_x: float
    along_y: float
    dx: float
    dy: float

    def __init__(self, dt: float = 0.0, steered: bool = True) -> None:
        super().__init__(ARC_ARITY, 3)
        self.heading = YAW
        self.dt = dt
        self.steered = steered
        self.moving = 1.0
        self.argument[SPEED_SCALE] = self.argument[TURN_SCALE] = 1.0

    def turn_rate(self) -> float:
        a = self.argument
        return a[VYAW] / a[TURN_SCALE] + a[VEER] * a[VX] + self.moving * a[TURN_BIAS]

    def evaluate(self) -> None:
        a = self.argument
        turn = self.turn_rate() * self.dt
        self.half_turn = 0.5 * turn * self.steered
        direction = (a[YAW] + a[TRAVEL_ANGLE]) * self.steered + self.half_turn
        self.chord = 1.0 / (1.0 + self.half_turn * self.half_turn / 6.0)  # sinc, for the small turns of one step
        reach = self.chord * self.dt / a[SPEED_SCALE]
        self.along_x, self.along_y = reach * cos(direction), reach * sin(direction)
        forward = a[VX] + self.moving * a[SPEED_BIAS]
        self.dx = self.along_x * forward - self.along_y * a[VY]
        self.dy = self.along_y * forward + self.along_x * a[VY]
        self.value[0], self.value[1], self.value[2] = a[X] + self.dx, a[Y] + self.dy, a[YAW] + turn

    def differentiate(self) -> None:
        a, yaw = self.argument, cython.address(self.jacobian[2 * ARC_ARITY])
        yaw[YAW] = 1.0
        yaw[VX] = a[VEER] * self.dt
        yaw[VYAW] = self.dt / a[TURN_SCALE]
        yaw[TURN_SCALE] = -yaw[VYAW] * a[VYAW] / a[TURN_SCALE]
        yaw[VEER] = a[VX] * self.dt
        yaw[TURN_BIAS] = self.moving * self.dt
        self.differentiate_axis(X, self.dx, -self.dy, self.along_x, -self.along_y)
        self.differentiate_axis(Y, self.dy, self.dx, self.along_y, self.along_x)

    def regress_on(self, vx: float, vyaw: float) -> None:
        """Take the slopes in the calibration at this twist, which is free of noise, in place of the arguments' own."""
        a, slope = self.argument, self.jacobian
        slope[X * ARC_ARITY + SPEED_SCALE] += self.along_x * (a[VX] - vx) / a[SPEED_SCALE]
        slope[Y * ARC_ARITY + SPEED_SCALE] += self.along_y * (a[VX] - vx) / a[SPEED_SCALE]
        slope[YAW * ARC_ARITY + TURN_SCALE] = -vyaw * self.dt / a[TURN_SCALE] ** 2
        slope[YAW * ARC_ARITY + VEER] = vx * self.dt

    def differentiate_axis(self, axis: int, step: float, swing: float, per_vx: float, per_vy: float) -> None:
        row, yaw = cython.address(self.jacobian[axis * ARC_ARITY]), cython.address(self.jacobian[2 * ARC_ARITY])
        per_turn = 0.5 * self.steered * (swing - step * self.chord * self.half_turn / 3.0)
        for k in range(VX, ARC_ARITY):
            row[k] = per_turn * yaw[k]
        row[axis] = 1.0
        row[YAW] = row[TRAVEL_ANGLE] = swing * self.steered
        row[VX] += per_vx
        row[VY] = per_vy
        row[SPEED_BIAS] = per_vx * self.moving
        row[SPEED_SCALE] = -step / self.argument[SPEED_SCALE]
