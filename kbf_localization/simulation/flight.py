"""The true motion in three dimensions, and what an IMU and a tag read along it.

The pose is a formula of time. The IMU reads that formula's derivatives, so no equation of motion is assumed.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.errors import InputError
from kbf_localization.maps.geodetic import GRAVITY
from kbf_localization.records.measurement import ANGULAR, ENTRIES, LINEAR, ORIENTATION
from kbf_localization.simulation.recording import rotations, wrapped
from kbf_localization.simulation.scenarios import Mount, Scenario

if TYPE_CHECKING:
    from scipy.spatial.transform import Rotation

REST, RAMP = 2.0, 3.0  # s spent level and still, and then speeding up
MARGIN = 1.0  # m to the walls, the floor and the ceiling
BANDS = np.array([[0.1, 0.2], [0.4, 0.7], [1.0, 1.6]])  # rad/s: each axis sways with one wave from each
STEEPEST = np.radians(100.0)  # so that the nose passes through the vertical
STEP = 2e-4  # s, of the central differences


@dataclass(frozen=True)
class Flight:
    """`amplitudes`, `frequencies` and `phases` have a row for each axis and a column for each wave."""

    centre: Array
    amplitudes: Array
    frequencies: Array
    phases: Array
    heading: float
    turning: Array  # rad/s: the frequencies of the swings in pitch and yaw

    def poses(self, times: Array) -> Array:
        """Rows of x y z roll pitch yaw, with the pitch within ±90°."""
        flown = np.maximum(times - REST, 0.0)
        clock = flown - RAMP * np.tanh(flown / RAMP)  # starts with no jump in speed or acceleration
        waves = self.amplitudes * np.sin(self.frequencies * clock[:, None, None] + self.phases)
        nod, swing = np.outer(self.turning, clock)
        roll = 3.0 * nod  # an odd multiple, so that it is upside down each time that the nose swings back to level
        pitch, yaw = STEEPEST * np.sin(nod), self.heading + np.pi * np.sin(swing)
        over = np.abs(pitch) > np.pi / 2
        angles = [roll + np.pi * over, np.where(over, np.pi - pitch, pitch), yaw + np.pi * over]
        return np.column_stack([self.centre + waves.sum(axis=2), *map(wrapped, angles)])

    def mounted(self, times: Array, mount: Mount) -> tuple[Array, "Rotation"]:
        """A sensor's positions and orientations in the map."""
        poses = self.poses(times)
        map_R_base = rotations(poses[:, 3:])
        return poses[:, :3] + map_R_base.apply(mount[:3]), map_R_base * rotations(np.array(mount[3:]))

    def sight_lines(self, scenario: Scenario, times: Array, anchors: Array) -> Array:
        """From the tag to one anchor at each time, in the tag's frame."""
        positions, map_R_tag = self.mounted(times, scenario.range_mount)
        return map_R_tag.inv().apply(anchors - positions)

    def read_imu(
        self, scenario: Scenario, times: Array, errors: dict[str, float], rng: np.random.Generator
    ) -> tuple[Array, Array]:
        """Specific force, rates and orientation of the IMU's own frame at those instants, and their variances."""
        (before, earlier), (now, map_R_imu), (after, later) = (
            self.mounted(times + shift, scenario.imu_mount) for shift in (-STEP, 0.0, STEP)
        )
        force = map_R_imu.inv().apply((before - 2 * now + after) / STEP**2 + [0.0, 0.0, GRAVITY])
        rates = (earlier.inv() * later).as_rotvec() / (2 * STEP)

        values, variances = np.full((len(times), ENTRIES), np.nan), np.full(ENTRIES, np.nan)
        for first, true, name in (LINEAR, force, "acceleration"), (ANGULAR, rates, "gyro"):
            bias, noise = [errors[f"{name}_bias.{axis}"] for axis in "xyz"], getattr(scenario, f"{name}_noise")
            values[:, first : first + 3] = rng.normal(true + bias, noise)
            variances[first : first + 3] = noise**2
        slips = rotations(rng.normal(0.0, scenario.orientation_noise, (len(times), 3)))
        values[:, ORIENTATION:] = (slips * map_R_imu).as_quat()
        variances[ORIENTATION : ORIENTATION + 3] = scenario.orientation_noise**2
        return values, variances


def plan_flight(scenario: Scenario, rng: np.random.Generator) -> Flight:
    if scenario.odometry_rate or scenario.carried_at is not None:
        raise InputError("A flight has no wheels and cannot be carried. Set odometry_rate=0 and carried_at=None.")
    centre = np.array([*scenario.hall, scenario.ceiling]) / 2
    frequencies = rng.uniform(BANDS[:, 0], BANDS[:, 1], (3, len(BANDS)))
    amplitudes = np.minimum((centre[:, None] - MARGIN) / len(BANDS), scenario.speed / len(BANDS) / frequencies)
    phases, heading = rng.uniform(-np.pi, np.pi, frequencies.shape), rng.uniform(-np.pi, np.pi)
    turning = scenario.tumbling * rng.choice([-1.0, 1.0], 2) * rng.uniform([0.25, 0.1], [0.35, 0.2])
    return Flight(centre, amplitudes, frequencies, phases, heading, turning)
