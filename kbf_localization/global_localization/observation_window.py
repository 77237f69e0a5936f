"""Recent sightings, tied together by odometry, as one likelihood of the present pose."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbf_localization.core.angles import wrapped
from kbf_localization.core.arrays import Array
from kbf_localization.maps.geometry import ground_range, sighted_point
from kbf_localization.models.measurement.nlos import MOVED_SHARE, USUAL_SHARE, densities
from kbf_localization.models.measurement.range_history import weigh_histories
from kbf_localization.models.priors import USUAL_HEIGHT

UNIDENTIFIED = -1
RECENT = 24  # latest observations that a search weighs, and as many from further back: a few to each landmark
FEWEST = 8  # observations that are worth a search, or an estimate of their noise
LOOK_BACK = 12.0  # m of travel, beyond which odometry ties observations too loosely to help
PARKED_TRAVEL = 0.05  # m; less may be the wheels' noise
ODOMETRY_ERROR = 0.04  # of the distance or the turn since an observation, as of wheels that are yet to be calibrated
UNKNOWN_SPEED = 1.0  # m/s, where nothing measures it: a walk
HEIGHT_SPREAD = 1.5  # m, the Cauchy scale of a spatial base's height: half are within a person's reach
UNDERGROUND = -2.0  # log odds of being below the floor, since landmarks at one height cannot tell up from down
BEND_QUANTILE, BEND_SIZE = 0.4, 1.28  # that share of second differences of white noise is within this many σ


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
    nlos_share: float = USUAL_SHARE  # of its sensor's paths that have been blocked


def spaced_out(observations: Sequence[Observation], distance: float) -> list[Observation]:
    """At most `RECENT` from the way behind, shared among the landmarks. Many in one spot are one."""
    behind = (c for c in observations if PARKED_TRAVEL < distance - c.distance < LOOK_BACK)
    spots = sorted({(c.landmark, c.distance // PARKED_TRAVEL): c for c in behind}.items())
    return [spots[k][1] for k in np.linspace(0, len(spots) - 1, min(len(spots), RECENT)).astype(int)]


class WindowLikelihood:
    """Scores particles: rows of x, y, yaw now, the ranges' common error in standard deviations, and z.

    `stddevs` are the landmarks', and `noise` is the least variance of one range.
    """

    def __init__(
        self, window: Sequence[Observation], landmarks: Array, stddevs: Array, odometry: bool, noise: float
    ) -> None:
        self.now = now = window[-1]
        older = spaced_out(window[:-RECENT], now.distance) if odometry else []
        self.table = table = np.rec.array(older + list(window[-RECENT:]), names=Observation._fields)  # type: ignore[call-overload]
        self.landmarks, self.odometry = landmarks, odometry
        self.lifted = now.z_variance > 0.0
        self.turns = wrapped(table.yaw - now.yaw) * odometry
        self.sensors = self.from_here(table.x, table.y) * odometry
        self.sensors += (table.arm_x + 1j * table.arm_y) * np.exp(1j * self.turns)
        since = now.distance - table.distance if odometry else now.time - table.time
        slack = (ODOMETRY_ERROR if odometry else UNKNOWN_SPEED) * since
        self.white = np.maximum(table.white, noise) + slack**2
        self.with_bearing = np.isfinite(table.bearing)
        self.identified = table.landmark != UNIDENTIFIED
        self.seen = np.unique(table.landmark[self.identified])
        misplaced = np.where(self.identified, stddevs[table.landmark], stddevs.mean()) ** 2
        self.shared = table.shared + misplaced
        repeats = (table.landmark == table.landmark[:, None]).sum(axis=0)  # which do not average a misplacement out
        sideways = (slack**2 + misplaced * repeats) / (table.range**2 + self.white)
        self.bearing_variance = (table.bearing_variance + (ODOMETRY_ERROR * self.turns) ** 2 + sideways)[
            self.with_bearing
        ]
        self.order = order = np.argsort(table.landmark, kind="stable")
        follows = (np.diff(table.landmark[order], prepend=UNIDENTIFIED) == 0) & self.identified[order]
        self.exposures = np.where(follows, np.abs(np.diff((table.time + table.distance)[order], prepend=0.0)), np.inf)

    def from_here(self, x: Array | float, y: Array | float) -> Array:
        """Points of the odom frame, in the present base frame."""
        return ((x - self.now.x) + 1j * (y - self.now.y)) * np.exp(-1j * self.now.yaw)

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

    def weigh_ranges(self, residuals: Array, least_share: float = USUAL_SHARE) -> tuple[Array, Array]:
        order, share = self.order, max(self.now.nlos_share, least_share)
        return weigh_histories(residuals[:, order], self.exposures, self.white[order], self.shared[order], share)

    def log_likelihood(self, particles: Array, least_share: float = USUAL_SHARE) -> Array:
        """At least `least_share` of the paths are taken to be blocked, however clear they have been elsewhere."""
        ranges, bearings = self.residuals(particles)
        score = self.weigh_ranges(ranges, least_share)[0] - 0.5 * particles[:, 3] ** 2
        if self.lifted:
            score -= np.log1p(((particles[:, 4] - USUAL_HEIGHT) / HEIGHT_SPREAD) ** 2)
            score += UNDERGROUND * (particles[:, 4] < -USUAL_HEIGHT)
        return score + np.log(densities(bearings, self.bearing_variance)[0] + MOVED_SHARE / (2.0 * np.pi)).sum(axis=1)

    def faults(self, particles: Array) -> Array:
        """For each particle and each landmark `seen`: 1 if its latest range is too long, -1 if too short, else 0."""
        ranges = self.residuals(particles)[0]
        signs = np.sign(ranges[:, self.order]) * (self.weigh_ranges(ranges)[1] < 0.5)
        return signs[:, np.searchsorted(self.table.landmark[self.order], self.seen, side="right") - 1]

    def noise(self) -> float:
        """The variance of a range, from second differences; 0 with too few of them, or with no odometry."""
        bends = [np.diff(self.table.range[-RECENT:][self.table.landmark[-RECENT:] == one], 2) for one in self.seen]
        sizes = np.abs(np.concatenate([[], *bends]))
        return (
            float(np.quantile(sizes, BEND_QUANTILE) / BEND_SIZE) ** 2 if self.odometry and len(sizes) >= FEWEST else 0.0
        )
