"""NEES of the whole pose in simulated flights through full rolls and ±90° of pitch."""

from collections.abc import Sequence
from dataclasses import replace

import click
import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.spatial import RUNS
from kbf_localization.core.arrays import Array
from kbf_localization.records.estimate import Estimate
from kbf_localization.simulation import SCENARIOS, Recording, simulate
from kbf_localization.simulation.recording import truth_at

RATE = 5.0  # Hz
SETTLING = 10.0  # s that are not scored


def pose_errors(recording: Recording, estimates: Sequence[Estimate]) -> Array:
    """Rows of the position's error and the rotation vector, in the map frame, that takes the truth to the estimate."""
    positions, orientations = truth_at(recording.truth, np.array([each.stamp for each in estimates]))
    poses = np.array([each.pose for each in estimates])
    turns = Rotation.from_quat(poses[:, 3:]) * orientations.inv()
    return np.column_stack([poses[:, :3] - positions, turns.as_rotvec()])


def measure(recording: Recording, estimates: Sequence[Estimate], settling: float = SETTLING) -> Array:
    """NEES per degree of freedom of the pose, the position and the orientation; RMSE in metres and in degrees."""
    scored = [each for each in estimates if recording.truth[0, 0] + settling <= each.stamp <= recording.truth[-1, 0]]
    errors, covariances = pose_errors(recording, scored), np.reshape([each.covariance for each in scored], (-1, 6, 6))
    nees = [
        np.mean(errors[:, part] * np.linalg.solve(covariances[:, part, part], errors[:, part, None])[..., 0])
        for part in (slice(6), slice(3), slice(3, 6))
    ]
    distance, angle = np.sqrt(np.mean(errors**2, axis=0).reshape(2, 3).sum(axis=1))
    return np.array([*nees, distance, np.degrees(angle)])


@click.command(help=__doc__)
@click.option("--flights", type=click.IntRange(min=1), default=50, show_default=True)
@click.option("--run", "runs", multiple=True, default=list(RUNS), type=click.Choice(list(RUNS)), help="Only these.")
@click.option("--start-pose/--no-start-pose", default=True, show_default=True)
@click.option("--covariances/--no-covariances", default=True, show_default=True, help="State the noise in messages.")
@click.option("--blocked", type=click.FloatRange(0, 1), default=0.0, help="Share of the ranges that read long.")
def main(flights: int, runs: tuple[str, ...], start_pose: bool, covariances: bool, blocked: float) -> None:
    scenario = replace(SCENARIOS["flight"], initial_pose=start_pose, covariances=covariances, blocked=blocked)
    recordings = (simulate(scenario, seed) for seed in range(flights))
    results = np.array([[measure(each, RUNS[run](each, RATE)) for run in runs] for each in recordings])
    click.echo("| Run | NEES | of position | of orientation | RMSE, m | RMSE, ° | worst flight's NEES (seed) |")
    click.echo("|---" * 7 + "|")
    for run, rows in zip(runs, results.swapaxes(0, 1), strict=True):
        means = " | ".join(f"{mean:.3f}" for mean in rows.mean(axis=0))
        click.echo(f"| {run} | {means} | {rows[:, 0].max():.2f} ({rows[:, 0].argmax()}) |")


if __name__ == "__main__":
    main()
