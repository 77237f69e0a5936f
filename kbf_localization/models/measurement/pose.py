"""One axis of the position of a mounted sensor, or of the base's orientation, in the map frame."""

import cython
from cython.cimports.libc.math import atan2, hypot

from kbf_localization.core.model import Model

if not cython.compiled:
    from kbf_localization.core.so3 import compose, exponential, rotate

    TURN, LAG, FAST_DRIFT, SLOW_DRIFT, HEADING_OFFSET, STEP, PLACEMENT_ARITY = 3, 6, 7, 8, 9, 10, 11


class PoseModel(Model):
    """The first six arguments are the pose as `RangeBearingModel` takes it. With R the base's orientation `lag` seconds
    ago:

        x, y, z           = place − lag velocity + R offset + gain (fast drift + slow drift) + step
        roll, pitch, yaw  = the angles of E = R base_R_map, and yaw has a heading offset and a step

    `base_R_map` is the inverse of the orientation that was read, so the reading of each angle is zero. E is split
    into a turn about the map's z and a tilt, so that neither depends on what the sensor says of the other.
    """

    offset: list[float]
    reference: list[float]
    base_R_map: list[float]
    rates: list[float]
    arm: list[float]
    error: list[float]

    def __init__(self) -> None:
        super().__init__(PLACEMENT_ARITY, 1)
        self.heading = TURN + 2
        self.gain = 1.0
        exponential(0.0, 0.0, 0.0, self.reference)
        exponential(0.0, 0.0, 0.0, self.base_R_map)

    def select(self, axis: int) -> None:
        self.axis, self.angular = axis, axis >= TURN

    def evaluate(self) -> None:
        a, lag, rates, axis, e = self.argument, self.argument[LAG], self.rates, self.axis, self.error
        map_R_base = cython.declare(cython.double[9])
        exponential(a[TURN] - lag * rates[3], a[TURN + 1] - lag * rates[4], a[TURN + 2] - lag * rates[5], e)
        compose(e, self.reference, map_R_base)
        if axis < TURN:
            rotate(map_R_base, self.offset, self.arm)
            self.value[0] = a[axis] - lag * rates[axis] + self.arm[axis] + self.gain * (a[FAST_DRIFT] + a[SLOW_DRIFT])
            self.value[0] += a[STEP]
            return
        compose(map_R_base, self.base_R_map, e)
        if axis == TURN:
            self.value[0] = atan2(-e[5], e[8])
        elif axis == TURN + 1:
            self.value[0] = atan2(e[2], hypot(e[5], e[8]))
        else:
            self.value[0] = atan2(e[3] - e[1], e[0] + e[4]) + a[HEADING_OFFSET] + a[STEP]

    def differentiate(self) -> None:
        slope, axis = self.jacobian, self.axis
        turn = cython.address(slope[TURN])
        for k in range(PLACEMENT_ARITY):
            slope[k] = 0.0
        slope[axis] = 1.0
        x, y, z = self.error[2], self.error[5], self.error[8]  # where E takes the map's z
        upright = hypot(y, z) + 1e-9
        if axis < TURN:
            turn[(axis + 1) % 3], turn[(axis + 2) % 3] = self.arm[(axis + 2) % 3], -self.arm[(axis + 1) % 3]
            slope[FAST_DRIFT] = slope[SLOW_DRIFT] = self.gain
            slope[STEP] = 1.0
        elif axis == TURN:
            turn[1], turn[2] = -x * y / upright**2, -x * z / upright**2
        elif axis == TURN + 1:
            turn[1], turn[2] = z / upright, -y / upright
        else:
            turn[0], turn[1] = x / (1.0 + z + 1e-9), y / (1.0 + z + 1e-9)
            slope[HEADING_OFFSET] = slope[STEP] = 1.0
        for k in range(LAG):
            slope[LAG] -= slope[k] * self.rates[k]
