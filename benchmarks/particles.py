"""Times a full step of the particle filter (move, weigh, estimate, resample) against a plain NumPy one."""

import time
from collections.abc import Callable

import click
import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.core.particles.particle_set import ParticleSet
from kbf_localization.models.measurement.landmark_likelihood import LandmarkLikelihood
from kbf_localization.models.measurement.range_bearing import RangeBearingModel
from kbf_localization.models.motion.odometry_motion import OdometryMotionModel

TRAVEL = (0.1, 0.05)
NOISE = np.array([0.05, 0.05, 0.02])
KEPT = 0.95
ARM = (0.15, 0.05)
STDDEV, BLOCKED, EXCESS_SCALE, SHORTEST_EXCESS = 0.2, 0.1, 3.0, 0.05


class Plain:
    """The same models in vectorised float64 NumPy. It loops over the landmarks, which is faster than broadcasting."""

    def __init__(self, count: int, landmarks: Array, ranges: Array) -> None:
        self.landmarks, self.ranges = landmarks, ranges
        self.rng = np.random.default_rng(0)
        self.particles = np.zeros((3, count))

    def step(self) -> Array:
        x, y, yaw = self.particles
        count, c, s = len(x), np.cos(yaw) - 1.0, np.sin(yaw)
        x += c * TRAVEL[0] - s * TRAVEL[1]
        y += c * TRAVEL[1] + s * TRAVEL[0]
        self.particles *= KEPT
        self.particles += NOISE[:, None] * self.rng.standard_normal((3, count))
        yaw -= 2.0 * np.pi * np.rint(yaw / (2.0 * np.pi))

        c, s = np.cos(yaw), np.sin(yaw)
        east, north = x + c * ARM[0] - s * ARM[1], y + s * ARM[0] + c * ARM[1]
        log_weights = np.zeros(count)
        for (mark_x, mark_y, rise), reading in zip(self.landmarks, self.ranges, strict=True):
            residuals = reading - np.sqrt((mark_x - east) ** 2 + (mark_y - north) ** 2 + rise**2)
            log_weights += np.log(likelihood(residuals, STDDEV, BLOCKED))

        weights = np.exp(log_weights - log_weights.max())
        weights /= weights.sum()
        mean = self.particles @ weights
        self.covariance = (self.particles * weights) @ self.particles.T - np.outer(mean, mean)
        self.effective = 1.0 / (weights @ weights)
        drawn = np.searchsorted(np.cumsum(weights), (np.arange(count) + self.rng.random()) / count)
        self.particles = self.particles.take(drawn, axis=1, mode="clip")
        return mean


def likelihood(residuals: Array, stddev: float, blocked: float) -> Array:
    z = residuals / stddev
    excess = np.maximum(z, 1.0)
    clear = (1.0 - blocked) / np.square(np.square(1.0 + z * z / 7.0))
    onset = np.clip(z - (1.0 + SHORTEST_EXCESS / stddev), 0.0, 2.0) * (1.5 * blocked * stddev / (0.385 * EXCESS_SCALE))
    return clear + onset / np.square(np.square(1.0 + excess * (stddev / EXCESS_SCALE))) + 1e-5


class Compiled:
    """The product's cloud and models."""

    def __init__(self, count: int, landmarks: Array, ranges: Array) -> None:
        self.cloud, self.stride, self.readings = ParticleSet(count, 0), OdometryMotionModel(), LandmarkLikelihood()
        self.stride.travel, self.stride.kept, self.stride.root = list(TRAVEL), KEPT, np.diag(NOISE).ravel().tolist()
        self.ranges = ranges.tolist()
        self.models = [RangeBearingModel() for _ in landmarks]
        for model, landmark in zip(self.models, landmarks, strict=True):
            model.offset = [*ARM, 0.0]
            model.at([0.0] * 6 + [*landmark, 0.0, 0.0, 1.0] + [0.0] * 6)

    def step(self) -> Array:
        self.readings.clear()
        for model, reading in zip(self.models, self.ranges, strict=True):
            self.readings.add(model, reading, STDDEV**2, BLOCKED, (0.0, 0.0, 0.0))
        self.cloud.step(self.stride, self.readings)
        self.cloud.resample(self.cloud.count, "systematic")
        return np.array(self.cloud.mean)


def hall(count: int) -> tuple[Array, Array]:
    """Landmarks, and the ranges to them from a little way off the origin."""
    rng = np.random.default_rng(count)
    landmarks = rng.uniform((-20.0, -20.0, 0.0), (20.0, 20.0, 3.0), (count, 3))
    return landmarks, np.linalg.norm(landmarks - (0.25, 0.0, 0.0), axis=1) + rng.normal(0.0, STDDEV, count)


def cost(step: Callable[[], Array], repeats: int) -> float:
    """CPU seconds a step, over all threads."""
    start = time.process_time()
    for _ in range(repeats):
        step()
    return (time.process_time() - start) / repeats


@click.command(help=__doc__)
def main() -> None:
    click.echo("| Particles | Landmarks | NumPy, ns a particle | This, ns a particle | Ratio |\n" + "|---" * 5 + "|")
    for marks in 4, 32:
        for count in 1_000, 100_000, 1_000_000:
            filters = Plain(count, *hall(marks)), Compiled(count, *hall(marks))
            rounds = [[cost(each.step, max(1, 50_000 // count)) for each in filters] for _ in range(4)]
            plain, compiled = np.min(rounds[1:], axis=0) * 1e9 / count
            click.echo(f"| {count:,} | {marks} | {plain:.0f} | {compiled:.0f} | {plain / compiled:.1f}× |")


if __name__ == "__main__":
    main()
