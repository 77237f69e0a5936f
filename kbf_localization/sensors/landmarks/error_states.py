"""The errors of a range or of a bearing, which are alike in kind."""

import cython
from cython.cimports.libc.math import INFINITY, exp, sqrt

from kbf_localization.core.ekf import Ekf
from kbf_localization.core.noise_estimation import NoiseEstimator
from kbf_localization.knobs import K
from kbf_localization.models.measurement.range_bearing import RangeBearingModel

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.core.model import FIXED
    from kbf_localization.models.measurement.range_bearing import DRIFT, LANDMARK, OWN_BIAS

# A drift's starting size in m, and the metres and seconds in which it is renewed. An antenna that is flown or carried
# also changes its height, its tilt and what is near it.
DRIFT_ON_THE_GROUND, DRIFT_IN_SPACE = (
    (K("dg", 0.01), K("dgl", 1.5), K("dgt", 30.0)),
    (K("ds", 0.04), K("dsl", 1.0), K("dst", 3.0)),
)
MISPLACED_LENGTH = 30.0  # m; an unlikely bias may be a misplaced landmark, whose error changes with the view


class LandmarkErrorStates:
    """Besides white noise, each landmark has a bias that wanders slowly as the base travels, and a drift that is
    renewed within a few metres. Both are states, so reading the same error again does not shrink the covariance.
    """

    def __init__(self, noise_estimator: NoiseEstimator, angular: bool, learn: bool, spatial: bool) -> None:
        self.noise_estimator = noise_estimator
        self.model = RangeBearingModel(angular)
        self.learn = learn
        self.column = 2 * angular
        unit = 0.2 if angular else 1.0  # a bearing's levels in radians, for each metre of a range's
        self.bias_variance = (K("bown", 0.003) if angular else K("own", 0.05)) ** 2
        self.white = noise_estimator.noise(
            (K("white", 0.15) * unit) ** 2, (0.003 * unit) ** 2, (10.0 * unit) ** 2, learn
        )
        drift, self.drift_length, self.drift_time = DRIFT_IN_SPACE if spatial else DRIFT_ON_THE_GROUND
        self.drift = noise_estimator.noise(
            (drift * unit) ** 2, (K("dmin", 0.002) * unit) ** 2, (K("dmax", 2.0) * unit) ** 2, learn
        )
        self.wander = noise_estimator.noise(
            (K("w0", 0.001) * unit) ** 2, (K("wmin", 1e-4) * unit) ** 2, (K("wmax", 0.1) * unit) ** 2, learn
        )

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
        """The squared, normalised residual of a reading, were it of a landmark whose own errors are unknown."""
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
            usual, renewed = 2.0 * sqrt(self.bias_variance), min(travelled, 10.0) / MISPLACED_LENGTH
            excess = mean - min(max(mean, -usual), usual)
            state.mean[bias] = mean - 0.5 * excess * renewed
            state.add_variance(bias, excess * excess * renewed)
            self.noise_estimator.add_process_noise(
                bias, self.wander, self.bias_variance * (1.0 - fade) / self.wander.level
            )
        elif self.model.angular:
            state.reset(bias, 0.0, self.bias_variance)
        kept = exp(-elapsed / self.drift_time - travelled / self.drift_length)
        state.scale(drift, kept)
        self.noise_estimator.add_process_noise(drift, self.drift, 1.0 - kept * kept)

    def levels(self, name: str) -> dict[str, float]:
        learned = {f"{name}_drift": self.drift.level, f"{name}_wander": self.wander.level} if self.learn else {}
        return {key: sqrt(level) for key, level in ({name: self.white.level} | learned).items()}
