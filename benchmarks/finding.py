"""How fast the pose is found at the start and after being carried away, false alarms, and mirror images."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import click
import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.estimator.localizer import OnlineLocalizer
from kbf_localization.records.estimate import LOST, Estimate
from kbf_localization.simulation import Recording, Scenario, simulate
from kbf_localization.simulation.simulator import START

FILTERS = ("ekf", "particle")
NEAR, SOON = 0.5, 5.0  # m, s
HALL = Scenario(imu_rate=40.0, odometry_rate=20.0, truth_rate=20.0, blocked=0.1, initial_pose=False)
CARRIED_AT = 20.0
CARRIED = replace(HALL, duration=2 * CARRIED_AT, carried_at=CARRIED_AT)
MIRROR_LINE = 7.0  # y of the anchors, down the middle of the hall
MIRRORED = {
    name: replace(HALL, duration=40.0, blocked=0.0, anchors=tuple((x, MIRROR_LINE, 2.5) for x in places))
    for name, places in {"two anchors": (2.0, 18.0), "four in a line": (1.0, 7.0, 13.0, 19.0)}.items()
}
COVERED = 11.83  # χ² of 2 degrees of freedom at 99.73%, which is 3σ


def start(recording: Recording) -> OnlineLocalizer:
    return OnlineLocalizer(recording.settings, recording.landmarks)


def ticks(recording: Recording, localizer: OnlineLocalizer, rate: float) -> Iterator[tuple[float, Estimate | None]]:
    """Feeds the measurements as they arrive, and gives the time and the estimate `rate` times a second."""
    tick = np.ceil(recording.measurements[0].received * rate).item()
    for measurement in recording.measurements:
        while tick / rate < measurement.received:
            yield tick / rate, localizer.estimate(tick / rate)
            tick += 1
        localizer.add(measurement)


def true_pose(recording: Recording, stamp: float) -> Array:
    """x y yaw at the truth's nearest stamp."""
    return recording.truth[np.abs(recording.truth[:, 0] - stamp).argmin(), [1, 2, 6]]


def times_to_find(filter: str, seed: int) -> tuple[float, float]:
    """Seconds until the error stays below `NEAR`: from the start, and from being carried away."""
    recording, rate = simulate(CARRIED, seed).with_settings(filter=filter), 10.0
    first, second = 0.0, 0.0
    for now, estimate in ticks(recording, start(recording), rate):
        if estimate is None or np.hypot(*(estimate.pose[:2] - true_pose(recording, now)[:2])) > NEAR:
            if now < START + CARRIED_AT:
                first = now + 1 / rate - START
            else:
                second = now + 1 / rate - START - CARRIED_AT
    return first, second


def false_alarms(filter: str, seed: int, duration: float = 3600.0) -> int:
    """How often the status turns to `lost` on a robot that nobody touches."""
    recording = simulate(replace(HALL, duration=duration, truth_rate=1.0), seed).with_settings(filter=filter)
    lost = [bool(each and each.status == LOST) for _, each in ticks(recording, start(recording), 10.0)]
    return int(np.sum(np.diff(lost, prepend=0) > 0))


@dataclass
class Mirrors:
    """A run among anchors in a line. Until the robot has turned, its mirror image fits the ranges as well."""

    ambiguous: int = 0  # ticks before the first turn
    both_alive: int = 0  # of them, with particles at the truth and at its image
    covered: int = 0  # of them, with the truth inside the 3σ ellipse
    settled: bool = False


def mirrors(filter: str, scenario: Scenario, seed: int) -> Mirrors:
    recording, result = simulate(scenario, seed).with_settings(filter=filter), Mirrors()
    localizer, yaws = start(recording), np.unwrap(recording.truth[:, 6])
    turned_at = recording.truth[np.argmax(np.abs(yaws - yaws[0]) > 0.1), 0]
    for now, estimate in ticks(recording, localizer, 5.0):
        if estimate is None:
            continue
        true = true_pose(recording, now)[:2]
        error = estimate.pose[:2] - true
        result.settled = bool(np.hypot(*error) < NEAR)
        if now < turned_at:
            cloud, covariance = localizer.particles(), np.reshape(estimate.covariance, (6, 6))[:2, :2]
            places = (true, [true[0], 2 * MIRROR_LINE - true[1]])
            result.ambiguous += 1
            result.covered += int(error @ np.linalg.solve(covariance, error) < COVERED)
            result.both_alive += cloud is not None and all(
                np.linalg.norm(cloud[:, :2] - place, axis=1).min() < NEAR for place in places
            )
    return result


@click.command(help=__doc__)
@click.option("--filter", "filters", multiple=True, default=FILTERS, show_default=True)
@click.option("--halls", default=100, show_default=True)
@click.option("--hours", default=10, show_default=True)
@click.option("--lines", default=20, show_default=True, help="Runs for each layout with a mirror image.")
def main(filters: tuple[str, ...], halls: int, hours: int, lines: int) -> None:
    for filter in filters:
        times = np.array([times_to_find(filter, seed) for seed in range(halls)])
        for event, column in zip(("start", "carried"), times.T, strict=False):
            click.echo(
                f"{filter}, {event}: found within {SOON:g} s in {np.sum(column <= SOON)} of {halls};"
                f" median {np.median(column):.1f} s; missed seeds {np.flatnonzero(column > SOON).tolist()}"
            )
        for name, scenario in MIRRORED.items() if lines else ():
            runs = [mirrors(filter, scenario, seed) for seed in range(lines)]
            ambiguous, alive, covered = np.sum([(run.ambiguous, run.both_alive, run.covered) for run in runs], axis=0)
            click.echo(
                f"{filter}, {name}: before a turn, both images alive {alive / ambiguous:.1%} of the time and"
                f" the truth within 3σ {covered / ambiguous:.1%}; settled in {sum(r.settled for r in runs)} of {lines}"
            )
        if hours:
            click.echo(f"{filter}: false `lost` in each hour: {[false_alarms(filter, seed) for seed in range(hours)]}")


if __name__ == "__main__":
    main()
