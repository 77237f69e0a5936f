"""Turns what the filter learned in a pass into a sensor's parameters."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kbf_localization.estimator.saved_state import PER_RUN
from kbf_localization.settings.schema import SensorSettings
from kbf_localization.tools.tune.passes import Pass, PathSample

LEAST_TRAVEL = 2.0  # m; sensors are quieter at rest
LEAST_RESIDUALS = 100
LEAST_CHANGE = 0.01  # of a noise level; one that moved less was never put to the test
REVEALED_SHARE = 0.6  # of a term's prior standard deviation


@dataclass
class LearnedLevels:
    """What a drive showed of one sensor: new `values` by key, and the names that stay `hidden`."""

    values: dict[str, Any] = field(default_factory=dict)
    noise: dict[str, float] = field(default_factory=dict)
    calibration: dict[str, float] = field(default_factory=dict)
    hidden: list[str] = field(default_factory=list)

    def applied_to(self, sensor: SensorSettings) -> SensorSettings:
        noise = dict(sensor.noise) | (self.noise if sensor.learn else {})
        calibration = dict(sensor.calibration) | self.calibration
        return replace(sensor, **self.values, noise=tuple(noise.items()), calibration=tuple(calibration.items()))


def learned_levels(result: Pass, number: int, start: PathSample, further: list[str]) -> LearnedLevels:
    """`start` is the filter before any measurement, and `further` names the levels that `noise` takes."""
    found, checkpoints = LearnedLevels(), result.checkpoints
    keys = result.settings.sensors[number].traits.noise_keys
    travel = np.diff([each.distance for each in checkpoints], prepend=0.0) * [
        each.pose is not None for each in checkpoints
    ]
    informed = travel.sum() >= LEAST_TRAVEL and result.fused[:, number].sum() >= LEAST_RESIDUALS
    for name, first in start.noise[number].items():
        levels = np.array([each.noise[number][name] for each in checkpoints])
        if name not in keys and name not in further:
            continue
        if not informed or np.allclose(levels, first, rtol=LEAST_CHANGE, atol=0.0):
            found.hidden.append(keys.get(name, name))
        elif name in keys:
            found.values[keys[name]] = rounded(_median(levels, travel), 3)
        else:
            found.noise[name] = rounded(_median(levels, travel), 2)
    for name, term in checkpoints[-1].calibration[number].items():
        prior = start.calibration[number].get(name)
        if name == "lag" or name in PER_RUN:
            continue
        if term.learned and (prior is None or term.stddev < REVEALED_SHARE * prior.stddev):
            found.calibration[name] = round(term.value, 5)
        else:
            found.hidden.append(name)
    return found


def rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    return float(values[order][np.searchsorted(np.cumsum(weights[order]), weights.sum() / 2)])
