"""What a bag shows of the robot before anything is fused: its frames, and whether it keeps to a level floor."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.diagnostics.map_checks import geometry_findings
from kbf_localization.io.bags.reader import Bag
from kbf_localization.io.tf.static_tree import StaticTree
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.estimate import TRACKING, Estimate
from kbf_localization.records.measurement import ANGULAR, LINEAR, POSITION, Measurement
from kbf_localization.runtime.pipeline import Pipeline
from kbf_localization.runtime.replay import connect
from kbf_localization.runtime.ticker import Ticker
from kbf_localization.settings.schema import SensorSettings, Settings

LEVEL = 0.02  # m; wheels report no height at all
DRIVEN = 0.5  # m
RANGED_CLIMB = 0.5  # m
BLOCKED = 15.0  # % of the time for which blocked paths may throw the height off, each way
TILTING = math.radians(1.5)  # in a second; more than a floor's bumps


@dataclass
class Evidence:
    """`means` has, for each sensor but the ranges, a row a second: the mean of its `Measurement.values`."""

    means: dict[str, Array]
    tree: StaticTree
    odometry_frames: tuple[str, str]

    def block(self, sensor: SensorSettings, first: int) -> Array:
        """Three entries, in the seconds that have them."""
        rows = self.means.get(sensor.name, np.empty((0, first + 3)))[:, first : first + 3]
        return rows[(np.abs(rows) < 1e9).all(axis=1)]


def gather_evidence(bag: Bag, settings: Settings, landmarks: Landmarks) -> Evidence:
    means: dict[str, list[Array]] = defaultdict(list)
    pending: dict[str, list[list[float]]] = defaultdict(list)
    began: dict[str, float] = {}

    def take(measurement: Measurement) -> None:
        sensor, values = settings.sensors[measurement.sensor], measurement.values
        if sensor.traits.sees_landmarks or (sensor.traits.geodetic and (values[0] < 0 or not values[POSITION])):
            return
        if measurement.received >= began.setdefault(sensor.name, measurement.received) + 1:
            with np.errstate(all="ignore"):
                means[sensor.name].append(np.mean(pending.pop(sensor.name), axis=0))
            began[sensor.name] = measurement.received
        pending[sensor.name].append(values)

    pipeline = Pipeline(replace(settings, ground_truth=None), landmarks)
    pipeline.take_measurement = take
    feeds, _ = connect(pipeline, bag)
    for topic, received, data in bag.messages(feeds):
        feeds[topic](data, received)
    odometry = pipeline.odometry_pose
    frames = (odometry.frame, odometry.child_frame) if odometry else ("", "")
    return Evidence({name: np.array(rows) for name, rows in means.items()}, pipeline.mounts, frames)


def motion_of(bag: Bag, settings: Settings, landmarks: Landmarks, evidence: Evidence) -> tuple[str, str]:
    """The `motion`, and the reason for it."""
    for sensor in (each for each in settings.sensors if each.traits.wheeled and _rolls(each, evidence)):
        return "planar", f"{sensor.topic} drives with no change of height. Set spatial if slopes matter."
    for sensor in settings.sensors:
        if sensor.traits.inertial and (tilt := _tilt(sensor, evidence)) > TILTING:
            return "spatial", f"{sensor.topic} tilts by {math.degrees(tilt):.0f}° in a second."
        if (climb := _climb(sensor, evidence)) > sensor.traits.height_wander:
            return "spatial", f"The height on {sensor.topic} changes by {climb:.1f} m."
    has_odometry = any(each.traits.wheeled for each in settings.sensors)
    if not has_odometry and (climb := _ranged_climb(bag, settings, landmarks)) > RANGED_CLIMB:
        return "spatial", f"By the ranges the height changes by at least {climb:.1f} m."
    return "planar", "Fill in: the bag shows no wheels turning, tilt or climb. Set spatial if it flies or is carried."


def _rolls(odometry: SensorSettings, evidence: Evidence) -> bool:
    places, speeds = evidence.block(odometry, POSITION), evidence.block(odometry, LINEAR)
    travel = np.abs(speeds[:, :2]).sum() + np.abs(np.diff(places[:, :2], axis=0)).sum()
    return bool(travel > DRIVEN) and _climb(odometry, evidence) < LEVEL


def _climb(sensor: SensorSettings, evidence: Evidence) -> float:
    heights = [evidence.block(sensor, POSITION)[:, 2] * sensor.scale]
    if sensor.traits.wheeled:  # it may give only a twist
        heights.append(evidence.block(sensor, LINEAR)[:, 2].cumsum())
    return max((_spread(each, each) for each in heights), default=0.0)


def _tilt(imu: SensorSettings, evidence: Evidence) -> float:
    """How fast it turns about other axes than gravity's, whatever its mount."""
    rates, forces = evidence.block(imu, ANGULAR), evidence.block(imu, LINEAR)
    if not len(rates) or not len(forces) or not (size := np.linalg.norm(up := np.median(forces, axis=0))):
        return 0.0
    across = np.cross(rates, up / size)
    return float(np.percentile(np.linalg.norm(across - np.median(across, axis=0), axis=1), 90))


def _ranged_climb(bag: Bag, settings: Settings, landmarks: Landmarks) -> float:
    """The change of height that a spatial filter on the ranges alone is sure of."""
    ranging = tuple(each for each in settings.sensors if each.traits.sees_landmarks)
    trial = replace(settings, sensors=ranging, motion="spatial", ground_truth=None)
    if not (ranging and len(landmarks)) or np.isnan(landmarks.positions).any():
        return 0.0
    if any(each.code != "landmarks_coincide" for each in geometry_findings(trial, landmarks)):
        return 0.0
    bounds = []

    def note(estimate: Estimate) -> None:
        if estimate.status == TRACKING:
            doubt = 2 * math.sqrt(estimate.covariance[14])
            bounds.append((estimate.pose[2] - doubt, estimate.pose[2] + doubt))

    pipeline = Pipeline(trial, landmarks)
    feeds, _ = connect(pipeline, bag)
    Ticker(2.0, pipeline.tick, note, lambda _: None, 1).run(bag.messages(feeds), feeds)
    least, most = np.reshape(bounds, (-1, 2)).T
    return _spread(least, most, BLOCKED)


def _spread(least: Array, most: Array, tail: float = 5.0) -> float:
    """From the low heights to the high ones, given the least and the most that each may be."""
    return float(np.percentile(least, 100 - tail) - np.percentile(most, tail)) if len(least) else 0.0
