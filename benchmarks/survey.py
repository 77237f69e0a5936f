"""Surveys the public logs and simulated halls with no landmark file, and prints the figures of docs/mapping.md."""

import resource
import time
from dataclasses import replace

import click
import numpy as np

from benchmarks import logs
from benchmarks.accuracy import SETTLING
from benchmarks.mapping import cuts, report_cuts
from kbf_localization.core.arrays import Array
from kbf_localization.core.consistency import ELLIPSE_95
from kbf_localization.core.se3 import from_mount
from kbf_localization.errors import InputError
from kbf_localization.estimator.localizer import OnlineLocalizer
from kbf_localization.mapping.survey.path import estimates
from kbf_localization.mapping.survey.survey import Survey
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.runtime.recording import on_one_clock
from kbf_localization.simulation import Recording, Scenario, simulate

BLOCKED_HALL = Scenario(blocked=0.1)


def mounts_of(recording: Recording) -> dict[int, Array]:
    return {number: from_mount(each.mount) for number, each in enumerate(recording.settings.sensors) if each.mount}


def survey(recording: Recording, file: Landmarks | None = None) -> Survey:
    aligned = list(on_one_clock(recording.measurements, recording.settings))
    return Survey(aligned, recording.settings, mounts_of(recording), file or Landmarks())


def flat(rows: Array) -> np.ndarray:
    return rows[:, 0] + 1j * rows[:, 1]


def paired(found: Landmarks, true: Landmarks) -> tuple[np.ndarray, np.ndarray, Array]:
    """The surveyed places, the true ones and the stated doubts of the landmarks that are in both."""
    rows = [number for number, name in enumerate(found.ids) if name in true.ids]
    true_rows = [true.ids.index(found.ids[row]) for row in rows]
    return flat(found.positions[rows]), flat(true.positions[true_rows]), found.stddevs[rows]


def aligned(points: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """`points`, under the shift and turn that best lay `ours` on `theirs`."""
    turn = np.exp(1j * np.angle(np.vdot(ours - ours.mean(), theirs - theirs.mean())))
    return (points - ours.mean()) * turn + theirs.mean()


def aligned_rms(ours: np.ndarray, theirs: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.abs(aligned(ours, ours, theirs) - theirs) ** 2)))


def shape_rms(ours: np.ndarray, theirs: np.ndarray) -> float:
    """With the scale fitted too."""
    offsets = ours - ours.mean()
    return aligned_rms(ours * abs(np.vdot(offsets, theirs) / np.vdot(offsets, offsets)), theirs)


def path_rms(result: Survey, truth: Array) -> float:
    path = np.array([(each.stamp, *each.pose[:2]) for each in estimates(result)])
    truth = truth[(truth[:, 0] >= path[0, 0]) & (truth[:, 0] <= path[-1, 0])]
    return aligned_rms(np.interp(truth[:, 0], path[:, 0], flat(path[:, 1:])), flat(truth[:, 1:]))


def localized(recording: Recording, landmarks: Landmarks, start: float) -> Array:
    """Rows of t x y, ten a second, from the measurements after `start` and with no start pose."""
    localizer, rows, due = OnlineLocalizer(replace(recording.settings, initial_pose=None), landmarks), [], start
    for measurement in (each for each in recording.measurements if each.stamp >= start):
        localizer.add(measurement)
        if measurement.received >= due and (estimate := localizer.estimate(measurement.received)):
            rows.append((estimate.stamp, *estimate.pose[:2]))
            due = measurement.received + 0.1
    return np.array(rows)


def halves(recording: Recording) -> tuple[float, float]:
    """RMSE on the second half, with the map of the first and with the true one. Each path is aligned to the truth."""
    middle = recording.truth[[0, -1], 0].mean()
    found = survey(replace(recording, measurements=[each for each in recording.measurements if each.stamp < middle]))
    truth = recording.truth[recording.truth[:, 0] >= middle + SETTLING]
    paths = (localized(recording, each, middle) for each in (found.landmarks, recording.landmarks))
    ours, true = (aligned_rms(np.interp(truth[:, 0], p[:, 0], flat(p[:, 1:])), flat(truth[:, 1:])) for p in paths)
    return ours, true


def from_true_start(recording: Recording) -> Recording:
    return recording.with_settings(initial_pose=tuple(recording.truth[0, [1, 2, 6]].tolist()))


@click.group(chain=True)
def main() -> None:
    """Name one or more of the parts."""


@main.command("logs")
@click.option("--only", type=click.Choice(list(logs.LOGS)), multiple=True)
def public_logs(only: tuple[str, ...]) -> None:
    for name in only or logs.LOGS:
        recording, began = logs.LOGS[name](), time.process_time()
        result = survey(recording)
        spent, (ours, true, _) = time.process_time() - began, paired(result.landmarks, recording.landmarks)
        click.echo(
            f"{name}: {len(ours)} of {len(recording.landmarks)} landmarks within {aligned_rms(ours, true):.3f} m "
            f"({shape_rms(ours, true):.3f} m with the scale fitted), "
            f"{len(result.landmarks) - len(ours)} others, path {path_rms(result, recording.truth):.3f} m, {spent:.1f} s"
        )
        report_cuts([aligned_rms(*paired(survey(each).landmarks, each.landmarks)[:2]) for each in cuts(recording)])
        for finding in result.findings:
            click.echo(f"  {finding.message}")
        if name == "labyrinth":
            click.echo(
                "  Second half: {:.3f} m with the first's map, {:.3f} m with the true".format(*halves(recording))
            )


@main.command()
@click.option("--count", default=100)
def halls(count: int) -> None:
    """Errors are in the frame of the true start pose, with no alignment."""
    ratios, errors, shapes, heights, left_out = [], [], [], [], 0
    for seed in range(count):
        recording = from_true_start(simulate(BLOCKED_HALL, seed))
        found = survey(recording).landmarks
        ours, true, stddevs = paired(found, recording.landmarks)
        errors += np.abs(ours - true).tolist()
        ratios += (np.abs(ours - true) / stddevs).tolist()
        shapes.append(aligned_rms(ours, true))
        true_heights = dict(zip(recording.landmarks.ids, recording.landmarks.positions[:, 2], strict=True))
        heights += [z - true_heights[name] for name, z in zip(found.ids, found.positions[:, 2], strict=True)]
        left_out += len(recording.landmarks) - len(found)
    click.echo(
        f"{count} halls: {len(errors)} anchors written, {left_out} left out with a warning; worst error "
        f"{max(errors):.2f} m; aligned RMS {np.median(shapes):.3f} m (median), {max(shapes):.3f} m (worst); "
        f"{np.mean(np.square(ratios) < ELLIPSE_95):.1%} inside the 95% circle, worst {max(ratios):.1f} stddev; "
        f"{np.isfinite(heights).mean():.0%} with a height, within {np.sqrt(np.nanmean(np.square(heights))):.2f} m RMS"
    )


@main.command()
@click.option("--minutes", type=float, multiple=True, default=(15.0, 30.0, 60.0))
def speed(minutes: tuple[float, ...]) -> None:
    """200 anchors over 100 × 50 m, heard within 15 m: about 20 ranges a second, with wheels and an IMU."""
    grid = np.mgrid[2.5:100:5, 2.5:50:5, 2.5:3].reshape(3, -1).T
    anchors = tuple(map(tuple, (grid + np.random.default_rng(0).uniform(-0.5, 0.5, grid.shape)).tolist()))
    site = replace(BLOCKED_HALL, hall=(100.0, 50.0), anchors=anchors, reach=15.0, range_rate=160.0, truth_rate=1.0)
    for length in minutes:
        recording, began = simulate(replace(site, duration=60 * length), 0), time.process_time()
        found = survey(recording).landmarks
        spent, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        error = aligned_rms(*paired(found, recording.landmarks)[:2])
        click.echo(f"{length:g} min: {spent:.1f} s of CPU, {peak:.2f} GB; {len(found)} anchors within {error:.3f} m")


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        raise SystemExit(str(error)) from None
