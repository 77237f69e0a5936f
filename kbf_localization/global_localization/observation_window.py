"""Recent sightings, tied together by odometry, as one likelihood of the present pose.

The offset b of a stretch of ranges has the density N(b; 0, σ²) + odds × Exponential(b) + a Cauchy tail: line of sight,
NLOS or a fault.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbf_localization.core.angles import wrapped
from kbf_localization.core.arrays import Array
from kbf_localization.maps.geometry import ground_range, sighted_point
from kbf_localization.models.measurement.range_bearing import MEAN_EXCESS_RANGE
from kbf_localization.models.priors import USUAL_HEIGHT

UNIDENTIFIED = -1
RECENT, OLDER = 24, 24  # observations that a search weighs: the latest, and some from further back
LOOK_BACK = 12.0  # m of travel
ODOMETRY_ERROR = 0.04  # of the distance or the turn since an observation
ROUGH_ODDS = 3.0  # that a path is blocked, where its ranges scatter far more than they should
BURST = 3.0  # s for which a path tends to stay blocked
UNKNOWN_SPEED = 1.0  # m/s, where nothing measures it
FREEDOM = 4.0  # of the Student's t that ranges and bearings scatter by
TAIL_POWER = 0.5 * (FREEDOM + 1.0)


class Observation(NamedTuple):
    """One sighting, with the known calibration taken out. Its `bearing` is about the base's z axis, or NaN."""

    time: float
    distance: float  # travelled so far
    x: float  # the base in the odom frame
    y: float
    yaw: float
    z_variance: float  # 0 on a planar base
    arm_x: float  # the sensor on the base
    arm_y: float
    height: float
    landmark: int
    range: float
    bearing: float
    white: float  # variances: of this range alone,
    shared: float  # of the offset that all ranges to its landmark share,
    common: float  # of the scale and bias that all landmarks share,
    bearing_variance: float  # and of the bearing


class PositionPrior(NamedTuple):
    """Where the base was known to stand, in the map, at the time of an observation."""

    at: Observation
    position: complex
    variance: float


class WindowLikelihood:
    """Scores particles: rows of x, y, yaw now, the ranges' common error in standard deviations, and z.

    A stretch of ranges to one landmark shares an offset, which is small on a clear path and long on a blocked one.
    About that offset they scatter with heavy tails. So a bias does not count again with every reading, yet the
    change in range as the base moves still shows its heading. `noise` is the least variance of one range.
    """

    def __init__(
        self,
        window: Sequence[Observation],
        landmarks: Array,
        odometry: bool,
        noise: float,
        position_prior: PositionPrior | None,
    ) -> None:
        self.now = now = window[-1]
        older = [c for c in window[:-RECENT] if odometry and 0.1 < now.distance - c.distance < LOOK_BACK]
        if len(older) > OLDER:
            older = [older[k] for k in np.linspace(0, len(older) - 1, OLDER).astype(int)]
        self.table = table = np.rec.array(older + list(window[-RECENT:]), names=Observation._fields)  # type: ignore[call-overload]
        self.landmarks = landmarks
        self.lifted = now.z_variance > 0.0
        self.position_prior = position_prior
        self.turns = wrapped(table.yaw - now.yaw) * odometry
        self.sensors = self.from_here(table.x, table.y) * odometry
        self.sensors += (table.arm_x + 1j * table.arm_y) * np.exp(1j * self.turns)
        since = now.distance - table.distance if odometry else now.time - table.time
        slack = (ODOMETRY_ERROR if odometry else UNKNOWN_SPEED) * since
        self.white = np.maximum(table.white, noise) + slack**2
        self.bearing_variance = table.bearing_variance + (2 * ODOMETRY_ERROR * self.turns) ** 2
        self.bearing_variance += (slack / np.maximum(table.range, 0.1)) ** 2
        self.with_bearing = np.isfinite(table.bearing)
        self.identified = table.landmark != UNIDENTIFIED
        self.seen = np.unique(table.landmark[self.identified])
        self.stretch = self.find_stretches()
        self.membership = np.eye(self.stretch.max() + 1, dtype=np.float32)[self.stretch]
        self.offset_variance = (table.shared @ self.membership) / self.membership.sum(axis=0)
        self.offset_variance += 1.0 / ((1.0 / self.white) @ self.membership)
        self.stretch_weights = self.weigh_stretches()
        # With few landmarks there is nothing to check them against, so all must be believed.
        self.nlos_prior = {1: 0.001, 2: 0.001, 3: 0.003, 4: 0.03}.get(len(self.seen), 0.1)
        self.nlos_odds = np.full(len(self.stretch_weights), self.nlos_prior)
        for landmark in self.seen if len(self.seen) > 4 else ():
            if is_rough([c for c in window[-5 * RECENT :] if c.landmark == landmark], noise):
                self.nlos_odds[self.stretch[table.landmark == landmark]] = ROUGH_ODDS

    def from_here(self, x: Array | float, y: Array | float) -> Array:
        """Points of the odom frame, in the present base frame."""
        return ((x - self.now.x) + 1j * (y - self.now.y)) * np.exp(-1j * self.now.yaw)

    def find_stretches(self) -> NDArray[np.intp]:
        """Number the stretches. One ends where its range jumps by more than the sensor has moved."""
        stretch = np.arange(len(self.table))
        latest: dict[int, int] = {}
        ranges, sensors, white = self.table.range.tolist(), self.sensors.tolist(), self.white.tolist()
        for k, landmark in enumerate(self.table.landmark.tolist()):
            if landmark in latest and landmark != UNIDENTIFIED:
                j = latest[landmark]
                if abs(ranges[k] - ranges[j]) < abs(sensors[k] - sensors[j]) + 2.5 * (white[k] + white[j]) ** 0.5:
                    stretch[k] = stretch[j]
            latest[landmark] = k
        return np.unique(stretch, return_inverse=True)[1]

    def weigh_stretches(self) -> Array:
        """A path that flickers makes many stretches, but its landmark has only one say in each few seconds."""
        say = np.ones(self.membership.shape[1])
        for landmark in self.seen:
            own = self.table.landmark == landmark
            stretches = np.unique(self.stretch[own])
            say[stretches] = min(1.0, (1.0 + np.ptp(self.table.time[own]) / BURST) / len(stretches))
        return say

    def residuals(self, particles: Array) -> tuple[Array, Array]:
        """Range and bearing residuals, a row for each particle."""
        table = self.table
        heading = np.exp(1j * particles[:, 2:3])
        sensors = particles[:, :1] + 1j * particles[:, 1:2] + heading * self.sensors
        seen = table.landmark if self.identified.all() else self.associate(sensors, heading)
        lines = (self.landmarks[seen, 0] + 1j * self.landmarks[seen, 1] - sensors).astype(np.complex64)
        heights = table.height + particles[:, 4:] if self.lifted else table.height
        rise = np.nan_to_num(self.landmarks[seen, 2] - heights).astype(np.float32)
        ranges = table.range.astype(np.float32) - np.sqrt(lines.real**2 + lines.imag**2 + rise**2)
        ranges -= (particles[:, 3:4] * np.sqrt(table.common)).astype(np.float32)
        which = self.with_bearing
        expected = np.arctan2(lines.imag[:, which], lines.real[:, which]) - particles[:, 2:3] - self.turns[which]
        return ranges, wrapped(table.bearing[which] - expected)

    def associate(self, sensors: Array, heading: Array) -> NDArray[np.intp]:
        """For each particle, the landmark that best explains each observation that names none."""
        from scipy.spatial import cKDTree

        table, marks = self.table, self.landmarks
        seen = np.tile(table.landmark, (len(sensors), 1))
        pointing = ~self.identified & self.with_bearing
        points = sensors[:, pointing] + heading * self.reaches()[pointing]
        seen[:, pointing] = cKDTree(marks[:, :2]).query(np.stack([points.real, points.imag], axis=-1))[1]
        for k in np.flatnonzero(~self.identified & ~self.with_bearing):
            flat = np.abs(marks[:, 0] + 1j * marks[:, 1] - sensors[:, k : k + 1])
            seen[:, k] = np.argmin(np.abs(flat - self.flat_range(k, marks[:, 2])), axis=1)
        return seen

    def flat_range(self, observation: NDArray[np.intp] | np.intp, landmark_height: Array | np.floating) -> Array:
        return ground_range(self.table.range[observation], landmark_height - self.table.height[observation])

    def reaches(self) -> Array:
        """From each sensor to the point that it saw, in the present base frame."""
        flat = self.flat_range(np.arange(len(self.table)), np.median(self.landmarks[:, 2]))
        return sighted_point(0.0, flat, self.table.bearing + self.turns)

    def split(self, residuals: Array) -> tuple[Array, Array]:
        """Each stretch's offset, as a robust mean, and the scatter that is left."""
        precision = (1.0 / self.white).astype(np.float32)
        weights = np.broadcast_to(precision, residuals.shape)
        for _ in range(3):
            offsets = (weights * residuals) @ self.membership / (weights @ self.membership)
            scatter = residuals - offsets @ self.membership.T
            weights = precision / (FREEDOM + scatter**2 * precision)
        return offsets, scatter

    def log_likelihood(self, particles: Array) -> Array:
        ranges, bearings = self.residuals(particles)
        offsets, scatter = self.split(ranges)
        clear = np.exp(-0.5 * offsets**2 / self.offset_variance) / np.sqrt(2.0 * np.pi * self.offset_variance)
        blocked = (offsets > 0.0) * np.exp(-np.abs(offsets) / MEAN_EXCESS_RANGE) / MEAN_EXCESS_RANGE
        faulty = 0.05 / (1.0 + offsets**2)
        likelihoods = clear + self.nlos_odds * blocked + self.nlos_prior * faulty
        score = np.log(likelihoods) @ self.stretch_weights - 0.5 * particles[:, 3] ** 2
        score -= TAIL_POWER * np.log1p(scatter**2 * (1.0 / FREEDOM / self.white).astype(np.float32)).sum(axis=1)
        if self.lifted:  # low rather than high, as landmarks at one height cannot tell
            score -= np.log1p(((particles[:, 4] - USUAL_HEIGHT) / 1.5) ** 2) + 2.0 * (particles[:, 4] < -0.5)
        if self.position_prior is not None:
            at, position, variance = self.position_prior
            then = particles[:, 0] + 1j * particles[:, 1] + np.exp(1j * particles[:, 2]) * self.from_here(at.x, at.y)
            variance += (ODOMETRY_ERROR * (self.now.distance - at.distance)) ** 2
            score += np.log(np.exp(-0.5 * np.abs(then - position) ** 2 / variance) + 1e-6)
        squares = bearings**2 / self.bearing_variance[self.with_bearing]
        return score - TAIL_POWER * np.log1p(squares / FREEDOM).sum(axis=1)

    def noise(self) -> float:
        """The variance of a range, from second differences; 0 if no landmark was seen often enough."""
        bends = [np.diff(self.table.range[-RECENT:][self.table.landmark[-RECENT:] == one], 2) for one in self.seen]
        sizes = np.abs(np.concatenate([[], *bends]))
        return float(np.quantile(sizes, 0.4) / 1.28) ** 2 if len(sizes) >= 8 else 0.0

    def misfits(self, particle: Array) -> dict[int, float]:
        """The landmarks whose latest ranges are off as seen from here, and by how many standard deviations."""
        sizes = self.split(self.residuals(particle[None])[0])[0][0] / np.sqrt(self.offset_variance)
        latest = dict(zip(self.table.landmark.tolist(), sizes[self.stretch].tolist(), strict=True))
        return {landmark: latest[landmark] for landmark in self.seen.tolist() if abs(latest[landmark]) > 2.5}


def is_rough(observations: Sequence[Observation], noise: float) -> bool:
    """Whether one landmark's latest ranges are rough, which shows with no pose at all."""
    latest = [
        observation for observation in observations[-10:] if observations[-1].time - observation.time < 0.5 * BURST
    ]
    bends = np.diff([observation.range for observation in latest], 2)
    usual = (
        0.455 * 6.0 * max(observations[-1].white, noise) if observations else 0.0
    )  # the median square of a second difference
    return len(bends) >= 3 and bool(np.median(bends**2) > 3.0 * usual)
