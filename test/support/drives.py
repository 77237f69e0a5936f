"""Runs recordings through a Localizer, edits them, and scores the result."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pytest

from benchmarks.finding import start, ticks
from kbf_localization.estimator.localizer import OnlineLocalizer
from kbf_localization.records.measurement import LINEAR
from kbf_localization.simulation import Recording, Scenario, simulate
from kbf_localization.simulation.recording import in_arrival_order, wrapped

KALMAN_FILTERS = ["ekf", "ukf"]
FILTERS = [*KALMAN_FILTERS, "particle"]
every_filter = pytest.mark.parametrize("filter", FILTERS)
every_kalman_filter = pytest.mark.parametrize("filter", KALMAN_FILTERS)
needs_logs = pytest.mark.skipif(
    not Path(os.environ.get("KBF_DATA", "data")).is_dir(), reason="KBF_DATA does not name the public logs"
)

PLANAR = np.ix_([0, 1, 5], [0, 1, 5])
FIELDS = ("pose", "covariance", "twist", "twist_covariance", "local_pose", "local_covariance")


def drive(filter, seed=0, **scenario):
    """A simulated minute, at low rates unless told otherwise."""
    scenario = {"duration": 60.0, "imu_rate": 40.0, "odometry_rate": 20.0} | scenario
    return simulate(Scenario(**scenario), seed).with_settings(filter=filter)


def with_sensor(recording, name, **changes):
    sensors = (replace(each, **changes) if each.name == name else each for each in recording.settings.sensors)
    return recording.with_settings(sensors=tuple(sensors))


def edited(recording, name, edit):
    """The recording after `edit` has changed a copy of each of one sensor's measurements in place."""
    number = [sensor.name for sensor in recording.settings.sensors].index(name)
    measurements = [each.copy() for each in recording.measurements]
    for each in measurements:
        if each.sensor == number:
            edit(each)
    return replace(recording, measurements=measurements)


def empty_twist(measurement):
    measurement.put(LINEAR, [0.0] * 6)


def with_second(recording, other, name):
    """Adds `other`'s sensor of this name, as `<name>2`."""
    sensors = recording.settings.sensors
    number, sensor = next((k, each) for k, each in enumerate(other.settings.sensors) if each.name == name)
    added = [each.copy() for each in other.measurements if each.sensor == number]
    for each in added:
        each.sensor = len(sensors)
    both = replace(recording, measurements=in_arrival_order(recording.measurements, added))
    return both.with_settings(sensors=(*sensors, replace(sensor, name=f"{name}2", topic=f"{sensor.topic}2")))


def run(recording, rate=5.0):
    localizer = start(recording)
    return Run(recording, localizer, [each for _, each in ticks(recording, localizer, rate) if each is not None])


def numbers(estimate):
    return np.concatenate([getattr(estimate, name) for name in FIELDS])


def planar_pose(estimate):
    return np.array([*estimate.pose[:2], estimate.angles[2]])


def planar_covariance(estimate):
    return np.reshape(estimate.covariance, (6, 6))[PLANAR]


def assert_sound(estimates):
    """Every number is finite, and every covariance symmetric and positive definite."""
    assert np.isfinite([numbers(each) for each in estimates]).all()
    for name in ("covariance", "twist_covariance"):
        covariances = np.reshape([getattr(each, name) for each in estimates], (-1, 6, 6))
        np.testing.assert_allclose(covariances, covariances.transpose(0, 2, 1), rtol=1e-9, atol=1e-15)
        assert np.linalg.eigvalsh(covariances).min() > 0.0, name


@dataclass
class Run:
    """Arrays have a row for each estimate. Poses and errors are x y yaw, and `after` is seconds from the first."""

    recording: Recording
    localizer: OnlineLocalizer
    estimates: list

    @cached_property
    def stamps(self):
        return np.array([each.stamp for each in self.estimates])

    @cached_property
    def poses(self):
        return np.array([planar_pose(each) for each in self.estimates])

    @cached_property
    def local_poses(self):
        x, y, _, _, _, qz, qw = np.transpose([each.local_pose for each in self.estimates])
        return np.column_stack([x, y, 2 * np.arctan2(qz, qw)])

    @cached_property
    def covariances(self):
        return np.reshape([each.covariance for each in self.estimates], (-1, 6, 6))[(slice(None), *PLANAR)]

    @cached_property
    def true_poses(self):
        t, x, y, _, _, _, yaw = self.recording.truth.T
        return np.column_stack([np.interp(self.stamps, t, column) for column in (x, y, np.unwrap(yaw))])

    @cached_property
    def errors(self):
        return difference(self.poses, self.true_poses)

    def since(self, after):
        return self.stamps >= self.stamps[0] + after

    def rmse(self, after=10.0):
        return np.sqrt(np.mean(np.sum(self.errors[self.since(after), :2] ** 2, axis=1)))

    def yaw_rmse(self, after=10.0):
        return np.sqrt(np.mean(self.errors[self.since(after), 2] ** 2))

    def nees(self, after=0.0):
        """The mean pose NEES per degree of freedom."""
        errors, covariances = self.errors[self.since(after)], self.covariances[self.since(after)]
        return np.mean(errors * np.linalg.solve(covariances, errors[..., None])[..., 0])

    def sensor(self, name):
        diagnostics = self.localizer.diagnostics(self.recording.measurements[-1].received)
        return next(each for each in diagnostics.sensors if each.name == name)


def difference(poses, others):
    change = np.subtract(poses, others)
    change[..., 2] = wrapped(change[..., 2])
    return change
