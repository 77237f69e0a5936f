"""One object: a constant-velocity Kalman filter on each of its coordinates.

F = [[1, dt], [0, 1]] and Q = q [[dt³/3, dt²/2], [dt²/2, dt]], the continuous white noise acceleration model
(Bar-Shalom, Li and Kirubarajan, "Estimation with Applications to Tracking and Navigation", section 6.2).
"""

import cython
from cython.cimports.libc.math import log, sqrt

from kbf_localization.core.arrays import Doubles
from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.model import SparseJacobian
from kbf_localization.tracking.settings import TrackerSettings

SIZE_NOISE = 2.0  # the difference of two edges is twice as noisy as their mean
LEAST_SHARE = 0.01  # of its size, below which a coasting box does not shrink


class Dynamics:
    """The variances that all tracks share. For boxes they are per unit of area, so resolution does not matter."""

    noise: Doubles

    def __init__(self, boxes: bool, settings: TrackerSettings) -> None:
        self.boxes, self.axes = boxes, 4 if boxes else 3
        noise = settings.box_stddev if boxes else settings.point_stddev
        self.speed = (settings.box_speed if boxes else settings.point_speed) ** 2
        self.agility = (settings.box_agility if boxes else settings.point_agility) ** 2
        for k in range(self.axes):
            self.noise[k] = (noise * (SIZE_NOISE if boxes and k >= 2 else 1.0)) ** 2
        self.step, self.reading = SparseJacobian(1, 2), SparseJacobian(1, 1)
        self.reading.begin(0, 0.0)
        self.reading.put(0, 1.0)


class Track:
    """`id` is 0 while it is tentative. `expected` and `spread` are the next detection's mean and variances."""

    id: int
    source: int
    seen: float
    doubt: float
    score: float
    usual: float
    label: float
    expected: Doubles
    spread: Doubles

    def __init__(self, dynamics: Dynamics) -> None:
        self.dynamics = dynamics
        self.filters = tuple([Gaussian() for _ in range(self.dynamics.axes)])
        for k in range(self.dynamics.axes):
            self.axis(k).resize(2)

    def axis(self, k: int) -> Gaussian:
        return cython.cast(Gaussian, self.filters[k])

    def start(self, values: Doubles) -> None:
        self.id = 0
        self.doubt = 1.0
        self.area = values[2] * values[3] if self.dynamics.boxes else 1.0
        for k in range(self.dynamics.axes):
            self.axis(k).reset(0, values[k], self.dynamics.noise[k] * self.area)
            self.axis(k).reset(1, 0.0, self.dynamics.speed * self.area)

    def predict(self, dt: float) -> None:
        step = self.dynamics.step
        step.count = 0
        step.begin(0, 0.0)
        step.put(0, 1.0)
        step.put(1, dt)
        walk = self.dynamics.agility * self.area * dt  # Q of white acceleration
        both, drift = walk * dt / 2.0, walk * dt * dt / 3.0
        for k in range(self.dynamics.axes):
            state = self.axis(k)
            step.value[0] = self.expected[k] = state.mean[0] + dt * state.mean[1]
            state.propagate(step)
            state.covariance[0] += drift
            state.covariance[1] += both
            state.covariance[2] += both
            state.covariance[3] += walk
            self.spread[k] = state.covariance[0] + self.dynamics.noise[k] * self.area

    def distance(self, values: Doubles) -> float:
        """The square of Mahalanobis's distance to a detection."""
        total = 0.0
        for k in range(self.dynamics.axes):
            total += (values[k] - self.expected[k]) ** 2 / self.spread[k]
        return total

    def vagueness(self) -> float:
        """What the prediction's own spread adds to -2 log likelihood."""
        spread = noise = 1.0
        for k in range(self.dynamics.axes):
            spread *= self.spread[k]
            noise *= self.dynamics.noise[k] * self.area
        return log(spread / noise)

    def correct(self, values: Doubles) -> None:
        for k in range(self.dynamics.axes):
            self.axis(k).project(self.dynamics.reading)
        for k in range(self.dynamics.axes):  # apart, so that the processor overlaps the axes
            self.axis(k).correct(self.dynamics.reading, values[k] - self.expected[k], self.spread[k], False)
        if self.dynamics.boxes:
            self.area = max(self.axis(2).mean[0] * self.axis(3).mean[0], 0.5 * values[2] * values[3])

    def describe(self, position: Doubles, velocity: Doubles) -> None:
        for k in range(self.dynamics.axes):
            state = self.axis(k)
            position[k], velocity[k] = state.mean[0], state.mean[1]
        if self.dynamics.boxes:
            for k in range(2, 4):
                position[k] = max(position[k], LEAST_SHARE * sqrt(self.area))
