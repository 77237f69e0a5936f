"""Wheel slip that only a sensor of position can show: the base moves otherwise than its odometry says.

A generalised likelihood ratio test looks for one shift of the position that explains the recent innovations, whichever
sensors they come from (Willsky and Jones, 1976). It only asks the question, and the bank of hypotheses answers it.
"""

import cmath
from functools import partial
from typing import Any

import cython
from cython.cimports.libc.math import INFINITY, cos, exp, hypot, sin, sqrt

from kbf_localization.core.arrays import Doubles
from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.model import SparseJacobian
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.process.alternative import Alternative

if not cython.compiled:
    from kbf_localization.core.model import FIXED

MEMORY = 0.9  # share of the test's sums that is kept from one innovation to the next
CLIP = 2.5  # standard deviations, so that no one reading can raise the alarm
ALARM = 14.0  # χ² of two degrees of freedom, which chance exceeds once in a thousand times
LEAST_SHIFT = 0.1  # m; an antenna's own errors change by that much from place to place
JITTER = 0.03  # s by which a stamp may be out, which shifts a fast base further
SLIP_ODDS, GRIP_ODDS = -4.0, -1.0  # log odds of slip at an alarm, and that it ends within one `TRIAL`
TRIAL = 5.0  # s for which a rival is run
SPEED = 0.5  # m/s by which slip begins or changes at an alarm
WALK = 0.1**2  # (m/s)² a second, by which it changes between alarms
TURNED = 0.2  # rad: the doubt in a heading that is taken from the direction of travel
NOTABLE = 0.5  # m of slip in about one `TRIAL`, beyond the pose's doubt, that is reported


class Slip:
    """While `slipping`, the states from `first` are a velocity in the base frame that adds to the odometry's.

    The test keeps `pull` = Σ Hᵀν / S, the same `score` of clipped innovations, `information` = Σ HᵀH / S and the
    score's own `scatter`, the last two as xx, xy and yy. Slip `began_at` one time, and has lately added the way `slid`,
    which was last notable at `seen_at`.
    """

    score: list[float]
    pull: list[float]
    information: list[float]
    scatter: list[float]
    slid: list[float]
    slipping: bool
    heading: float

    def __init__(self, state: Gaussian, alternatives: list[Alternative]) -> None:
        self.state, self.alternatives = state, alternatives
        self.first, self.rows = FIXED, SparseJacobian(2, 6)
        self.began_at = self.seen_at = -INFINITY

    def step(self, heading: float, now: float, dt: float) -> None:
        state, rows, first, c, s = self.state, self.rows, self.first, cos(heading) * dt, sin(heading) * dt
        self.heading, rows.count = heading, 0
        for axis in range(2):
            per_x, per_y = (s, c) if axis else (c, -s)
            way = per_x * state.mean[first] + per_y * state.mean[first + 1]
            self.slid[axis] = self.slid[axis] * exp(-dt / TRIAL) + way
            rows.begin(axis, state.mean[axis] + way)
            rows.put(axis, 1.0)
            rows.put(first, per_x)
            rows.put(first + 1, per_y)
            state.add_variance(first + axis, WALK * dt)
        state.propagate(rows)
        if self.slid[0] ** 2 + self.slid[1] ** 2 > NOTABLE**2 + ALARM * state.variance(0):
            self.seen_at = now

    def watch(self, innovation: float, variance: float, slope: Doubles, velocity: Doubles) -> bool:
        """Take a reading's `slope` in x and y, and the odometry's `velocity` in the map. True if slip is assumed
        and does not explain the readings either.
        """
        clipped = min(max(innovation, -CLIP * sqrt(variance)), CLIP * sqrt(variance))
        for k in range(2):
            self.score[k] = MEMORY * self.score[k] + slope[k] * clipped / variance
            self.pull[k] = MEMORY * self.pull[k] + slope[k] * innovation / variance
        for k in range(3):
            gain = slope[k // 2] * slope[(k + 1) // 2] / variance
            self.information[k] = MEMORY * self.information[k] + gain
            self.scatter[k] = MEMORY * MEMORY * self.scatter[k] + gain
        if self.slipping:
            self.offer_grip(complex(velocity[0], velocity[1]))
        if inverse_square(self.scatter, self.score) < ALARM:
            return False
        shift = inverse_square(self.information, self.pull) / hypot(self.pull[0], self.pull[1])
        return shift > LEAST_SHIFT + JITTER * hypot(velocity[0], velocity[1]) and self.alarm(shift)

    def alarm(self, shift: float) -> bool:
        """The position seems to be out by `shift`. True if slip is assumed already, and has been widened for it."""
        self.score[0] = self.score[1] = self.pull[0] = self.pull[1] = 0.0
        if self.slipping:
            self.widen(shift)
        else:
            self.alternatives.append(Alternative("slip", SLIP_ODDS, partial(slip, shift), TRIAL))
        return self.slipping

    def offer_grip(self, velocity: complex) -> None:
        """A base that goes as fast as its wheels say, but another way, may rather have the wrong heading."""
        self.alternatives.append(Alternative("grip", GRIP_ODDS, partial(grip, 0.0), TRIAL))
        mean, speed = self.state.mean, abs(velocity)
        slip = complex(mean[self.first], mean[self.first + 1]) * cmath.exp(1j * self.heading)
        true, doubt = velocity + slip, sqrt(ALARM * self.state.variance(self.first + 1))
        if speed > 0.0 and abs(slip) > max(doubt, 2.0 * abs(abs(true) - speed)):  # clear, and mostly a turn
            self.alternatives.append(Alternative("turn", GRIP_ODDS, partial(grip, cmath.phase(true / velocity)), TRIAL))

    def widen(self, shift: float) -> None:
        for axis in range(2):
            self.state.add_variance(axis, shift * shift)
            self.state.add_variance(self.first + axis, SPEED * SPEED)

    def switch(self, slipping: bool, now: float) -> None:
        if self.first == FIXED:
            self.first = self.state.add(0.0, 0.0)
            self.state.add(0.0, 0.0)
        for axis in range(2):
            self.state.reset(self.first + axis, 0.0, 0.0)
            self.slid[axis] = 0.0
        self.slipping, self.began_at = slipping, now if slipping else -INFINITY

    def save_or_restore(self, snapshot: Snapshot) -> None:
        snapshot.numbers(self.score, 2)
        snapshot.numbers(self.pull, 2)
        snapshot.numbers(self.information, 3)
        snapshot.numbers(self.scatter, 3)
        snapshot.numbers(self.slid, 2)
        self.first = snapshot.count(self.first)
        self.slipping = snapshot.flag(self.slipping)
        self.heading = snapshot.number(self.heading)
        self.began_at = snapshot.number(self.began_at)
        self.seen_at = snapshot.number(self.seen_at)


def inverse_square(matrix: Doubles, vector: Doubles) -> float:
    """vᵀ M⁻¹ v. A little of the trace is added, since readings from one direction leave M singular."""
    ridge = 0.01 * (matrix[0] + matrix[2]) + 1e-12
    xx, xy, yy = matrix[0] + ridge, matrix[1], matrix[2] + ridge
    return (yy * vector[0] ** 2 - 2.0 * xy * vector[0] * vector[1] + xx * vector[1] ** 2) / (xx * yy - xy * xy)


def slip(shift: float, estimator: Any) -> None:
    estimator.motion.slip.switch(True, estimator.motion.time)
    estimator.motion.slip.widen(shift)


def grip(turn: float, estimator: Any) -> None:
    estimator.motion.slip.switch(False, estimator.motion.time)
    if turn:
        pose, covariance = estimator.motion.guess()
        pose[2] += turn
        covariance[2], covariance[:, 2], covariance[2, 2] = 0.0, 0.0, TURNED**2
        estimator.move_to(pose, covariance, None)
