"""The tracking particle filter: a cloud carries the pose, and the Gaussian all else."""

import cython
import numpy as np
from cython.cimports.libc.math import cos, sin, sqrt

from kbf_localization.core.angles import wrapped
from kbf_localization.core.arrays import Array, Doubles
from kbf_localization.core.gaussian import Gaussian
from kbf_localization.core.model import Model
from kbf_localization.core.particles.clustering import dominant_mode
from kbf_localization.core.particles.particle_set import BlockModel, ParticleSet
from kbf_localization.core.particles.resampling import kld_count, occupied
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.models.measurement.landmark_likelihood import LandmarkLikelihood
from kbf_localization.models.measurement.range_bearing import RangeBearingModel
from kbf_localization.models.motion.odometry_motion import OdometryMotionModel
from kbf_localization.process.follower import Follower
from kbf_localization.process.planar import PlanarProcess
from kbf_localization.records.estimate import Estimate
from kbf_localization.settings.schema import Settings

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.core.arrays import doubles
    from kbf_localization.core.ukf import cholesky
    from kbf_localization.models.measurement.range_bearing import PLACE, TURN

RESAMPLE_SHARE = 0.5  # of the count, below which the effective sample size calls for resampling
FEWEST_EFFECTIVE = 20.0  # particles, below which their moments mean little
RENEWAL = 0.1  # share of the variance that is drawn afresh after resampling
PARTED = 4.0  # squared Mahalanobis distance between the cloud and the Gaussian, by the sum of their covariances
WIDE = 1.0  # m²: a narrower cloud is one mode
MODE_SAMPLE = 400  # particles, which place a mode within a tenth of its width
LEAST_VARIANCE = 1e-12  # m² or rad², so that a pose with no doubt can still be factorised
KLD_CELL = np.array([0.2, 0.2, 0.1])  # m, m and rad: about the error that a cloud should resolve


class Mcl(Follower):
    """The Gaussian's first three states are x, y and yaw, and particles are offsets from its mean at the last reading.

    `guide` is its mean just after that reading. The cloud's mean (`centre`) and dominant `mode` are offsets from the
    guide, and `spread` is the cloud's second moment about the mode. `renewal` is the share of the variance that the
    next move draws afresh: at 1 the cloud is a new sample of the Gaussian.
    """

    origin: list[float]
    guide: list[float]
    centre: list[float]
    mode: list[float]
    guide_covariance: list[float]
    spread: list[float]
    redraws: int

    def __init__(self, motion: PlanarProcess, settings: Settings) -> None:
        self.motion, self.state = motion, motion.state
        self.fewest = settings.particles or settings.min_particles
        self.most = settings.particles or settings.max_particles
        self.scheme = settings.resampling
        self.cloud, self.stride, self.readings = (
            ParticleSet(self.fewest, settings.seed),
            OdometryMotionModel(),
            LandmarkLikelihood(),
        )
        self.pose, self.covariance = np.zeros(3), np.zeros((3, 3))
        self.shown_pose, self.shown_covariance = doubles(self.pose), doubles(self.covariance)
        self.start(None)

    def start(self, particles: Array | None) -> None:
        """The Gaussian has the moments of a search's particles, with a margin, so it is sampled in their place."""
        self.follow_gaussian()
        self.renewal, self.unsettled = 1.0, False
        for k in range(3):
            self.origin[k], self.centre[k], self.mode[k] = self.guide[k], 0.0, 0.0
        self.spread = self.guide_covariance
        deviations = np.sqrt(np.diag(self.state.P)[:3])
        cells = np.prod(np.minimum(1.0 + 4.0 * deviations / KLD_CELL, 1e4))
        self.cloud.restart(min(max(kld_count(int(cells)), self.fewest), self.most))

    def observe(self, model: Model, reading: float, noise: float, blocked: float) -> None:
        """Given a particle's pose, the Gaussian's other states shift the reading by their regression on the pose.
        What the pose leaves unexplained of their variance is noise.
        """
        self.settle()
        self.plan()
        slope, covariance = cython.declare(cython.double[3]), cython.declare(cython.double[9])
        copy_pose_covariance(self.state, covariance)
        for k in range(3):
            slope[k], self.origin[k] = self.state.cross[k], self.state.mean[k]
        unexplained = max(self.state.projected - solve(covariance, slope), 0.0)
        if isinstance(model, RangeBearingModel):  # its geometry is worked out exactly, not by its slope
            slope[0] -= model.jacobian[PLACE]
            slope[1] -= model.jacobian[PLACE + 1]
            slope[2] -= model.jacobian[TURN + 2]
        self.readings.clear()
        self.readings.put(model, reading, noise + unexplained + LEAST_VARIANCE, blocked, slope)
        self.cloud.step(self.stride, self.readings)
        self.unsettled = True

    def settle(self) -> None:
        """A cloud that one reading has all but wiped out, or that has parted from the Gaussian whose calibration it
        uses, is drawn again from the Gaussian. If that is the one in the wrong, its residuals start a search.
        """
        if not self.unsettled:
            return
        cloud = self.cloud
        self.follow_gaussian()
        self.renewal, self.unsettled = 0.0, False
        earlier = cython.declare(cython.double[3])
        self.carry(self.mode, earlier)
        was_split = self.mode[0] != self.centre[0]
        gap, both = cython.declare(cython.double[3]), cython.declare(cython.double[9])
        for k in range(3):
            shift = self.guide[k] - self.origin[k]
            gap[k] = self.mode[k] = self.centre[k] = cloud.mean[k] - (wrap(shift) if k == 2 else shift)
        for k in range(9):
            self.spread[k] = cloud.covariance[k]
            both[k] = cloud.covariance[k] + self.guide_covariance[k]
        if not (cloud.effective >= FEWEST_EFFECTIVE and solve(both, gap) <= PARTED):
            self.redraws += 1
            self.start(None)
            return
        if self.spread[0] + self.spread[4] > WIDE:
            self.find_mode(np.array([earlier[0], earlier[1]]) if was_split else None)
        if cloud.effective < RESAMPLE_SHARE * cloud.count:
            needed = kld_count(occupied(cloud.sample(cloud.count), KLD_CELL)) if self.fewest < self.most else 0
            cloud.resample(min(max(needed, self.fewest), self.most), self.scheme)
            width = self.guide_covariance[0] + self.guide_covariance[4]
            self.renewal = RENEWAL * min(WIDE / width, 1.0)  # so as not to blur a wide cloud's modes into one

    def follow_gaussian(self) -> None:
        copy_pose_covariance(self.state, self.guide_covariance)
        for k in range(3):
            self.guide[k] = self.state.mean[k]

    def find_mode(self, favourite: Array | None) -> None:
        points = self.cloud.sample(MODE_SAMPLE)
        members = dominant_mode(points[:, :2], favourite)
        if not members.all():
            shift = points[members].mean(axis=0) - np.array(self.cloud.mean)
            for k in range(3):
                self.mode[k] += shift[k]
                for j in range(3):
                    self.spread[3 * k + j] += shift[k] * shift[j]

    def plan(self) -> None:
        """Set `stride` to the Gaussian's motion since the last reading, with noise that matches its covariance now.

        That covariance may have shrunk in some direction, which no noise can do. So the cloud is drawn in towards
        its centre by as little as leaves room for noise. After resampling, the same parts the copies.
        """
        stride = self.stride
        for k in range(3):
            stride.start[k] = self.guide[k] - self.origin[k]
        for k in range(2):
            stride.travel[k] = (self.state.mean[k] - self.guide[k]) * self.motion.arc.steered
        carried, now = cython.declare(cython.double[9]), cython.declare(cython.double[9])
        self.carry_covariance(self.guide_covariance, carried)
        copy_pose_covariance(self.state, now)
        renewal, root = self.renewal, cython.address(stride.root[0])
        while True:
            for k in range(9):
                root[k] = now[k] - (1.0 - renewal) * carried[k]
            cholesky(root, 3)
            if renewal == 1.0 or root[0] * root[4] * root[8] > 0.0:
                break
            renewal = min(max(2.0 * renewal, 1e-5), 1.0)
        root[1] = root[2] = root[5] = 0.0
        stride.kept = sqrt(1.0 - renewal)
        self.carry(self.centre, stride.pull)
        for k in range(3):
            stride.pull[k] *= 1.0 - stride.kept

    def carry(self, offset: Doubles, moved: Doubles) -> None:
        east, north, c, s = self.stride.travel[0], self.stride.travel[1], cos(offset[2]) - 1.0, sin(offset[2])
        moved[0], moved[1], moved[2] = offset[0] + c * east - s * north, offset[1] + c * north + s * east, offset[2]

    def carry_covariance(self, covariance: Doubles, moved: Doubles) -> None:
        lever = cython.declare(cython.double[3])
        lever[0], lever[1], lever[2] = -self.stride.travel[1], self.stride.travel[0], 0.0
        for k in range(3):
            for j in range(3):
                swing = lever[k] * covariance[6 + j] + lever[j] * covariance[6 + k]
                moved[3 * k + j] = covariance[3 * k + j] + swing + lever[k] * lever[j] * covariance[8]

    def read(self, estimate: Estimate) -> None:
        self.plan()
        pose, covariance, root = self.shown_pose, self.shown_covariance, cython.address(self.stride.root[0])
        self.carry(self.mode, pose)
        self.carry_covariance(self.spread, covariance)
        for k in range(3):
            pose[k] += self.state.mean[k]
            for j in range(3):
                covariance[3 * k + j] *= self.stride.kept**2
                for i in range(3):
                    covariance[3 * k + j] += root[3 * k + i] * root[3 * j + i]
        self.motion.show(estimate, self.pose, self.covariance)

    def particles(self) -> Array | None:
        """A copy of the cloud, resampled and moved up to the Gaussian's time."""
        self.plan()
        copy = ParticleSet(self.cloud.count, self.cloud.stream.drawn)
        copy.table[:3] = self.cloud.sample(self.cloud.count).T
        copy.step(self.stride, BlockModel())
        rows = copy.table[:3].T + self.state.x[:3]
        rows[:, 2] = wrapped(rows[:, 2])
        return rows

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.cloud.save_or_restore(snapshot)
        self.renewal = snapshot.number(self.renewal)
        self.redraws = snapshot.count(self.redraws)
        snapshot.numbers(self.origin, 3)
        snapshot.numbers(self.guide, 3)
        snapshot.numbers(self.centre, 3)
        snapshot.numbers(self.mode, 3)
        snapshot.numbers(self.guide_covariance, 9)
        snapshot.numbers(self.spread, 9)


def copy_pose_covariance(state: Gaussian, covariance: Doubles) -> None:
    for k in range(3):
        for j in range(3):
            covariance[3 * k + j] = state.covariance[k * state.size + j] + LEAST_VARIANCE * (k == j)


def solve(matrix: Doubles, vector: Doubles) -> float:
    """Replace v with M⁻¹ v, and return vᵀ M⁻¹ v. M is 3 × 3, and is left as its Cholesky factor."""
    cholesky(matrix, 3)
    square = 0.0
    for k in range(3):
        for j in range(k):
            vector[k] -= matrix[3 * k + j] * vector[j]
        vector[k] = vector[k] / matrix[4 * k] if matrix[4 * k] > 0.0 else 0.0
        square += vector[k] ** 2
    for k in range(2, -1, -1):
        for j in range(k + 1, 3):
            vector[k] -= matrix[3 * j + k] * vector[j]
        vector[k] = vector[k] / matrix[4 * k] if matrix[4 * k] > 0.0 else 0.0
    return square
