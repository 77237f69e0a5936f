"""What a run starts from: the pose and calibration that the last one left, and what the parameters give."""

from dataclasses import dataclass
from math import hypot

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.core.axes import PLANAR_BLOCK
from kbf_localization.estimator.estimator import Estimator
from kbf_localization.maps.geodetic import Datum
from kbf_localization.records.estimate import Estimate, planar_pose
from kbf_localization.sensors.base import Sensor
from kbf_localization.sensors.landmarks.sensor import LandmarkSensor
from kbf_localization.settings.schema import Settings

NUDGE = np.diag(np.square([0.05, 0.05, 0.05]))  # m, m, rad that a robot may move while it is off
WIDENING = 2.0  # of a term's standard deviation, since the ties between the terms are not saved
AGEING = 0.2  # share of its prior standard deviation by which a term may change between runs
GIVEN_DOUBT = 0.5  # share of its prior standard deviation that a term from the parameters keeps
PER_RUN = ("heading_offset",)  # an IMU picks its zero when it is switched on


@dataclass(frozen=True)
class Calibration:
    """`terms` gives the mean and standard deviation of each, named as in the diagnostics."""

    kind: str
    terms: dict[str, tuple[float, float]]


@dataclass(frozen=True, eq=False)
class SavedState:
    """`pose` is x y yaw in `frame`."""

    frame: str
    pose: Array
    covariance: Array
    sensors: dict[str, Calibration]
    datum: Datum | None = None


def keep(estimator: Estimator, settings: Settings, estimate: Estimate) -> SavedState:
    sensors = {
        own.name: Calibration(
            own.kind,
            {name: (term.value, term.stddev) for name, term in sensor.calibration().items() if term.stddev > 0.0},
        )
        for own, sensor in zip(settings.sensors, estimator.sensors, strict=True)
    }
    frame = settings.map_frame if settings.tied_to_map else settings.odom_frame
    pose = np.array(planar_pose(estimate))
    return SavedState(
        frame, pose, np.reshape(estimate.covariance, (6, 6))[PLANAR_BLOCK], sensors, estimator.earth.datum
    )


def resume(estimator: Estimator, settings: Settings, kept: SavedState) -> None:
    """For an estimator that has fused nothing yet. The pose must still stand up to the first sightings."""
    for own, sensor in zip(settings.sensors, estimator.sensors, strict=True):
        calibration = kept.sensors.get(own.name)
        if calibration and calibration.kind == own.kind and own.learn:
            _recalibrate(estimator, sensor, calibration.terms, AGEING)
    same_map = kept.frame == settings.map_frame and estimator.earth.resume(kept.datum)
    if settings.tied_to_map and settings.initial_pose is None and same_map:
        estimator.place(kept.pose, kept.covariance + NUDGE, trusted=False)


def preset(estimator: Estimator) -> None:
    """Start a new estimator from its sensors' `calibration` and `noise`."""
    for sensor in estimator.sensors:
        terms = {name: (value, 0.0) for name, value in sensor.settings.calibration}
        _recalibrate(estimator, sensor, terms, GIVEN_DOUBT * sensor.learn)
        for name, stddev in sensor.settings.noise:
            if name in noise_names(sensor):
                noise, unit = sensor.learned_noises()[name]
                noise.start_at(stddev * stddev / unit)


def noise_names(sensor: Sensor) -> list[str]:
    """What the parameter `noise` takes."""
    reported = sensor.noise()
    return [name for name, (noise, _) in sensor.learned_noises().items() if noise.learn and name in reported]


def calibration_names(sensor: Sensor) -> list[str]:
    """What the parameter `calibration` takes."""
    landmarks = sensor.landmarks.ids if isinstance(sensor, LandmarkSensor) else ()
    return [name for name in sensor.terms.priors if name not in PER_RUN] + [f"bias/{name}" for name in landmarks]


def _recalibrate(estimator: Estimator, sensor: Sensor, terms: dict[str, tuple[float, float]], doubt: float) -> None:
    for name, (index, _, prior) in sensor.terms.priors.items():
        if name in terms and name not in PER_RUN:
            estimator.state.x[index], estimator.state.P[index, index] = _aged(*terms[name], prior, doubt)
    if isinstance(sensor, LandmarkSensor):
        for number, name in enumerate(sensor.landmarks.ids):
            if bias := terms.get(f"bias/{name}"):
                sensor.slots.archive[number] = _aged(*bias, sensor.ranges.bias_variance**0.5, doubt)


def _aged(mean: float, stddev: float, prior: float, doubt: float) -> tuple[float, float]:
    """The mean and variance to start from."""
    return mean, min(hypot(WIDENING * stddev, doubt * prior), prior) ** 2
