"""The textbook experiment (`kbf simulate plaza100`) at its tenth step, beside a plain bootstrap filter."""

from dataclasses import replace
from typing import NamedTuple

import click
import numpy as np

from benchmarks.finding import start, true_pose
from kbf_localization.core.arrays import Array
from kbf_localization.core.axes import PLANAR_BLOCK
from kbf_localization.records.measurement import ANGULAR, LINEAR, RANGE
from kbf_localization.simulation import SCENARIOS, Recording, Scenario, simulate
from kbf_localization.simulation.recording import wrapped
from kbf_localization.simulation.simulator import START

STEPS = 10
TEN_STEPS = replace(SCENARIOS["plaza100"], duration=STEPS + 1.0)


class Outcome(NamedTuple):
    error: float
    distinct: int
    nees: float  # of x y yaw, per degree of freedom


def outcome(recording: Recording, stamp: float, pose: Array, covariance: Array, particles: Array) -> Outcome:
    error = pose - true_pose(recording, stamp)
    error[2] = wrapped(error[2])
    nees = error @ np.linalg.solve(covariance + 1e-12 * np.eye(3), error) / 3  # a collapsed cloud has no spread
    return Outcome(np.hypot(*error[:2]), len(np.unique(particles, axis=0)), nees)


def localize(scenario: Scenario, seed: int) -> Outcome:
    recording = simulate(scenario, seed)
    localizer, now = start(recording), START + STEPS + 0.1
    for measurement in recording.measurements:
        localizer.add(measurement)
    estimate, particles = localizer.estimate(now), localizer.particles()
    if estimate is None or particles is None:
        return Outcome(np.inf, 0, np.inf)
    pose = np.array([*estimate.pose[:2], estimate.angles[2]])
    return outcome(recording, now, pose, np.reshape(estimate.covariance, (6, 6))[PLANAR_BLOCK], particles)


def bootstrap(scenario: Scenario, seed: int) -> Outcome:
    """Starts uniform, knows the true noise, and resamples after each step."""
    recording, rng, count = simulate(scenario, seed), np.random.default_rng([seed, 1]), scenario.particles or 0
    x, y, yaw = rng.uniform([0.0, 0.0, -np.pi], [*scenario.hall, np.pi], (count, 3)).T
    moves = [each.values for each in recording.measurements if each.sensor == 0]
    scans = np.reshape([each.values[RANGE] for each in recording.measurements if each.sensor == 1], (len(moves), -1))
    landmarks = recording.landmarks.positions
    for move, scan in zip(moves, scans, strict=True):
        turn = rng.normal(move[ANGULAR + 2], scenario.yaw_rate_noise, count)
        chord = rng.normal(move[LINEAR], scenario.speed_noise, count) * np.sinc(turn / (2 * np.pi))
        x, y, yaw = x + chord * np.cos(yaw + turn / 2), y + chord * np.sin(yaw + turn / 2), yaw + turn
        ranges = np.hypot(x[:, None] - landmarks[:, 0], y[:, None] - landmarks[:, 1])
        squares = np.sum(((ranges - scan) / scenario.range_noise) ** 2, axis=1)
        weights = np.exp(-0.5 * (squares - squares.min()))
        chosen = rng.choice(count, count, p=weights / weights.sum())
        x, y, yaw = x[chosen], y[chosen], yaw[chosen]
    heading = np.angle(np.exp(1j * yaw).mean())
    particles = np.column_stack([x, y, heading + wrapped(yaw - heading)])
    return outcome(recording, START + STEPS, particles.mean(axis=0), np.cov(particles.T), particles)


@click.command(help=__doc__)
@click.option("--seeds", default=100, show_default=True)
@click.option("--range-noise", default=TEN_STEPS.range_noise, show_default=True, help="Standard deviation, m.")
def main(seeds: int, range_noise: float) -> None:
    scenario = replace(TEN_STEPS, range_noise=range_noise)
    click.echo("| Filter | Within 1 m | Median error, m | Distinct particles: median, least | NEES: mean, median |")
    click.echo("|---|---|---|---|---|")
    for name, method in (("`particle`", localize), ("Plain bootstrap", bootstrap)):
        errors, distinct, nees = np.transpose([method(scenario, seed) for seed in range(seeds)])
        click.echo(
            f"| {name} | {np.sum(errors < 1.0)} of {seeds} | {np.median(errors):.2f} |"
            f" {np.median(distinct):.0f}, {distinct.min():.0f} | {nees.mean():.3g}, {np.median(nees):.3g} |"
        )


if __name__ == "__main__":
    main()
