"""The range or the bearing from a mounted sensor to a landmark.

Thrun, Burgard and Fox, Probabilistic Robotics (2005), section 6.6, with a lever arm and calibration terms.
"""

import cython
from cython.cimports.libc.math import atan2, sqrt

from kbf_localization.core.model import Model

if not cython.compiled:
    from kbf_localization.core.so3 import compose, cross, exponential, rotate, rotate_back

    PLACE, TURN, LANDMARK = 0, 3, 6
    LAG, JITTER, SCALE, DEPTH, COMMON_BIAS, OWN_BIAS, DRIFT, SWAY = range(9, 17)
    SIGHTING_ARITY = 18

MEAN_EXCESS_RANGE = 1.2  # m that a blocked path adds to a range, on average


class RangeBearingModel(Model):
    """With d the landmark as seen from the sensor, `lag` + `jitter` seconds ago:

        range = scale |d| (1 − depth off_axis) + biases + drift
        bearing = b + lens ((scale − 1) sin b cos b + depth sin² b) + biases + drift,  with b = atan2(d_y, d_x)

    The base is at PLACE, turned by the rotation vector TURN from `reference`, and moves at `rates` in the map
    frame. A planar base leaves all but x, y and the last of TURN fixed at zero. SWAY shifts the sensor along the map's
    x and y. `depth` is 1 for a camera that reports distance along its axis, with `off_axis` = 1 − cos bearing. Behind
    a `lens`, a bearing's scale and depth are the errors of the focal length and of the principal point.
    A `level` landmark is at the sensor's height. `angular` selects the bearing.
    """

    offset: list[float]
    facing: list[float]
    reference: list[float]
    rates: list[float]
    map_R_base: list[float]
    arm: list[float]
    line: list[float]
    seen: list[float]
    off_axis: float
    lens: bool
    level: bool
    distance: float

    def __init__(self, angular: bool = False) -> None:
        super().__init__(SIGHTING_ARITY, 1)
        self.angular = angular
        self.heading = TURN + 2
        self.argument[SCALE] = 1.0
        exponential(0.0, 0.0, 0.0, self.reference)
        exponential(0.0, 0.0, 0.0, self.facing)

    def evaluate(self) -> None:
        a, lag, rates = self.argument, self.argument[LAG] + self.argument[JITTER], self.rates
        turn = cython.declare(cython.double[9])
        exponential(a[TURN] - lag * rates[3], a[TURN + 1] - lag * rates[4], a[TURN + 2] - lag * rates[5], turn)
        compose(turn, self.reference, self.map_R_base)
        rotate(self.map_R_base, self.offset, self.arm)
        for i in range(3):
            self.line[i] = a[LANDMARK + i] - (a[PLACE + i] - lag * rates[i]) - self.arm[i]
        self.line[0] -= a[SWAY]
        self.line[1] -= a[SWAY + 1]
        if self.level:
            self.line[2] = 0.0
        self.distance = sqrt(self.line[0] ** 2 + self.line[1] ** 2 + self.line[2] ** 2 + 1e-12)
        errors = a[COMMON_BIAS] + a[OWN_BIAS] + a[DRIFT]
        if self.angular:
            rotate_back(self.map_R_base, self.line, self.seen)
            rotate_back(self.facing, self.seen, self.seen)
            x, y = self.seen[0], self.seen[1]
            distortion = self.lens * ((a[SCALE] - 1.0) * x + a[DEPTH] * y) * y / (x * x + y * y + 1e-12)
            self.value[0] = atan2(y, x) + distortion + errors
        else:
            self.value[0] = a[SCALE] * self.distance * (1.0 - a[DEPTH] * self.off_axis) + errors

    def differentiate(self) -> None:
        a, slope = self.argument, self.jacobian
        per_line = cython.address(slope[LANDMARK])
        swing = cython.declare(cython.double[3])
        if self.angular:
            x, y = self.seen[0], self.seen[1]
            square = x * x + y * y + 1e-12
            slope[SCALE], slope[DEPTH] = self.lens * x * y / square, self.lens * y * y / square
            stretch = 1.0 + self.lens * ((a[SCALE] - 1.0) * (x * x - y * y) + 2.0 * a[DEPTH] * x * y) / square
            per_line[0], per_line[1], per_line[2] = -stretch * y / square, stretch * x / square, 0.0
            rotate(self.facing, per_line, per_line)
            rotate(self.map_R_base, per_line, per_line)
        else:
            shortening = 1.0 - a[DEPTH] * self.off_axis
            for i in range(3):
                per_line[i] = a[SCALE] * shortening * self.line[i] / self.distance
            slope[SCALE] = self.distance * shortening
            slope[DEPTH] = -a[SCALE] * self.distance * self.off_axis
        cross(per_line, self.line, swing)
        if self.level:
            per_line[2] = 0.0
        cross(per_line, self.arm, cython.address(slope[TURN]))
        slope[LAG] = 0.0
        for i in range(3):
            slope[PLACE + i] = -per_line[i]
            slope[TURN + i] += swing[i] * self.angular
            slope[LAG] -= slope[PLACE + i] * self.rates[i] + slope[TURN + i] * self.rates[3 + i]
        slope[JITTER], slope[SWAY], slope[SWAY + 1] = slope[LAG], slope[PLACE], slope[PLACE + 1]
        slope[COMMON_BIAS] = slope[OWN_BIAS] = slope[DRIFT] = 1.0
