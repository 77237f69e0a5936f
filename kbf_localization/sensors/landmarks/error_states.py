"""The errors of a range or of a bearing, which are alike in kind."""

from typing import Any

import cython
from cython.cimports.libc.math import INFINITY, exp, sqrt

from kbf_localization.core.ekf import Ekf
from kbf_localization.core.noise_estimation import Noise, NoiseEstimator
from kbf_localization.models.measurement.range_bearing import RangeBearingModel

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.core.model import FIXED
    from kbf_localization.models.measurement.range_bearing import DRIFT, LANDMARK, OWN_BIAS

# Standard deviations of a range, in m, as they start and at their least and most. A bearing's are RADIANS times these.
WHITE = 0.15, 0.003, 10.0
DRIFTING = 0.015, 0.002, 2.0
UNCHECKED_DRIFTING = 0.04, 0.002, 2.0  # a usual radio's, since with no odometry most of it passes for motion
WANDER = 0.002, 1e-4, 0.1  # of the bias, for each √m travelled
RADIANS = 0.2  # per m, as for a landmark 5 m away
RANGE_BIAS, BEARING_BIAS = 0.05, 0.003  # m and rad, of one landmark: its antenna delay, or the error of its place
DRIFT_LENGTH, DRIFT_TIME = 4.0, 30.0  # m and s in which reflections and the antennas' patterns are renewed


class LandmarkErrorStates:
    """Besides white noise, each landmark has a bias that wanders slowly as the base travels, and a drift that belongs
    to the place: a Gauss-Markov process in the distance travelled, d' = k d + w with k = exp(−travel / length).

    Both are states, so reading the same error again does not shrink the covariance.
    """

    def __init__(self, noise_estimator: NoiseEstimator, angular: bool, learn: bool, odometry: bool) -> None:
        self.noise_estimator = noise_estimator
        self.model = RangeBearingModel(angular)
        self.learn = learn
        self.column = 2 * angular
        self.bias_variance = (BEARING_BIAS if angular else RANGE_BIAS) ** 2
        unit = RADIANS if angular else 1.0
        self.white = learned(noise_estimator, WHITE, learn, unit)
        self.drift = learned(noise_estimator, DRIFTING if odometry else UNCHECKED_DRIFTING, learn, unit)
        self.wander = learned(noise_estimator, WANDER, learn, unit)

    def select(self, first: int) -> None:
        """Point the model at the states of the landmark whose slot starts at `first`."""
        if self.learn:
            self.model.index[OWN_BIAS] = first + self.column
            self.model.index[DRIFT] = first + self.column + 1

    def deselect(self) -> None:
        self.model.index[OWN_BIAS] = self.model.index[DRIFT] = FIXED
        self.model.index[LANDMARK] = self.model.index[LANDMARK + 1] = FIXED
        self.model.argument[OWN_BIAS] = self.model.argument[DRIFT] = 0.0

    def square(self, kalman: Ekf, reading: float) -> float:
        """The squared, normalised innovation of a reading, were it of a landmark whose own errors are unknown."""
        variance = kalman.predict_measurement(self.model) + self.white.level + self.drift.level + self.bias_variance
        innovation = reading - self.model.value[0]
        return (wrap(innovation) if self.model.angular else innovation) ** 2 / variance

    def age(self, elapsed: float, travelled: float) -> None:
        """Carry the selected landmark's errors over the time and distance since it was last seen."""
        if not self.learn:
            return
        state, bias, drift = self.noise_estimator.state, self.model.index[OWN_BIAS], self.model.index[DRIFT]
        if elapsed < INFINITY:
            fade = exp(-self.wander.level * travelled / self.bias_variance)
            mean = state.mean[bias]
            state.scale(bias, sqrt(fade))
            state.mean[bias] = mean  # a large bias is the landmark's own, and does not fade
            self.noise_estimator.add_process_noise(
                bias, self.wander, self.bias_variance * (1.0 - fade) / self.wander.level
            )
        elif self.model.angular:
            state.reset(bias, 0.0, self.bias_variance)
        kept = exp(-elapsed / DRIFT_TIME - travelled / DRIFT_LENGTH)
        state.scale(drift, kept)
        self.noise_estimator.add_process_noise(drift, self.drift, 1.0 - kept * kept)

    def levels(self, name: str) -> dict[str, float]:
        learned = {f"{name}_drift": self.drift.level, f"{name}_wander": self.wander.level} if self.learn else {}
        return {key: sqrt(level) for key, level in ({name: self.white.level} | learned).items()}


def learned(noise_estimator: Any, stddevs: tuple[float, float, float], learn: bool, unit: float = 1.0) -> Noise:
    return noise_estimator.noise(*[(unit * stddev) ** 2 for stddev in stddevs], learn)
