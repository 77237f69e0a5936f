"""Mapping online, with no landmark file: `python -m benchmarks.mapping [LOG | HALL ...]`. Needs `KBF_DATA` for logs."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.finding import COVERED, start, ticks
from benchmarks.logs import LOGS
from kbf_localization.core.arrays import Array
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import ANGULAR, BEARING, RANGE
from kbf_localization.simulation import SCENARIOS, Recording, Scenario, simulate
from kbf_localization.simulation.recording import in_arrival_order
from kbf_localization.slam.map import MapEstimate

RUNS = 100
HALL = Scenario(duration=90.0, imu_rate=40.0, odometry_rate=20.0, truth_rate=10.0, blocked=0.1)
RACKS = replace(SCENARIOS["racks"], imu_rate=25.0, odometry_rate=25.0, truth_rate=5.0)
# Each with whether the anchors' heights are given. Those named for robots get `with_robots`.
HALLS = {
    "level": (replace(HALL, anchor_heights=None), False),
    "heights-given": (HALL, True),
    "heights-unknown": (HALL, False),
    "racks": (RACKS, True),
    "robots": (replace(HALL, anchor_heights=None), False),
    "robots-sighted": (replace(HALL, anchor_heights=None, bearings=True), False),
}
UNKNOWN = 1e4  # m; the stddev of a row that gives only a height
MIRRORED = 1.5  # m; an anchor further off than this, once aligned, is in the wrong place altogether


class Result(NamedTuple):
    """Distances are after a rigid fit to the truth: of the path for the path, and of the landmarks for them."""

    path: float
    last_tenth: float
    errors: Array  # of each true landmark that was placed
    squares: Array  # their squared, normalised errors in the frame of the true start, with no fit
    missing: int
    others: int  # on the map, but no landmark
    codes: set[str]


def unmapped(recording: Recording, heights: bool = False) -> Recording:
    """The recording with nothing known of its landmarks but, if asked, their heights."""
    true = recording.landmarks
    given = Landmarks(true.ids, true.positions * (0, 0, 1), stddevs=np.full(len(true), UNKNOWN))
    return replace(recording, landmarks=given if heights else Landmarks()).with_settings(
        map_landmarks=True, landmarks=None, initial_pose=None
    )


def with_robots(recording: Recording, speeds: tuple[float, ...] = (0.1, 0.3, 0.8)) -> Recording:
    """A simulated drive in which tags `R0`, `R1`… circle the hall at these speeds, and are sighted as anchors are."""
    rng, truth = np.random.default_rng(0), recording.truth
    extra = [each.copy() for each in recording.measurements if each.landmark][::2]
    stamps, robots = np.array([each.stamp for each in extra]), np.arange(len(extra)) % len(speeds)
    places = 10 + 7j + 5 * np.exp(1j * (2 * robots + np.take(speeds, robots) * (stamps - stamps[0]) / 5))
    base, yaw = (np.interp(stamps, truth[:, 0], each) for each in (points(truth[:, 1:]), np.unwrap(truth[:, 6])))
    lines = (places - base) * np.exp(-1j * yaw) - HALL.range_mount[0]
    readings = rng.normal(np.column_stack([np.abs(lines), np.angle(lines)]), (HALL.range_noise, HALL.bearing_noise))
    for each, robot, reading in zip(extra, robots, readings.tolist(), strict=True):
        each.put(RANGE, reading[: 1 + recording.settings.sensors[each.sensor].has_bearings]).landmark = f"R{robot}"
    return replace(recording, measurements=in_arrival_order(recording.measurements, extra))


def stretch(recording: Recording, first: float, last: float) -> Recording:
    """Between these shares of its duration."""
    truth = recording.truth
    begin, end = np.interp([first, last], [0, 1], truth[[0, -1], 0])
    measurements = [each for each in recording.measurements if begin <= each.stamp <= end]
    return replace(recording, measurements=measurements, truth=truth[(truth[:, 0] >= begin) & (truth[:, 0] <= end)])


def mirrored(log: Recording) -> Recording:
    measurements = [each.copy() for each in log.measurements]
    for each in measurements:
        entry = BEARING if each.landmark else ANGULAR + 2
        each.put(entry, [-each.values[entry]])
    landmarks = Landmarks(log.landmarks.ids, log.landmarks.positions * (1, -1, 1))
    return replace(log, measurements=measurements, truth=log.truth * (1, 1, -1, 1, 1, 1, -1), landmarks=landmarks)


def cuts(log: Recording) -> Iterator[Recording]:
    """Nine more drives from one: mirrored, with a third of the sightings, from later starts, in halves and thirds."""
    yield mirrored(log)
    rng = np.random.default_rng(0)
    yield replace(log, measurements=[each for each in log.measurements if not each.landmark or rng.random() < 1 / 3])
    for shares in (0.1, 1), (0.25, 1), (0, 0.5), (0.5, 1), (0, 1 / 3), (1 / 3, 2 / 3), (2 / 3, 1):
        yield stretch(log, *shares)


def report_cuts(errors: list[float]) -> None:
    print(f"  Landmarks in {len(errors)} cuts: {np.median(errors):.3f} m (median), {max(errors):.3f} m (worst)")


def points(rows: Array) -> Array:
    return rows[:, 0] + 1j * rows[:, 1]


def aligned_errors(found: Array, true: Array) -> Array:
    found, true = found - found.mean(), true - true.mean()
    return np.abs(found * np.exp(1j * np.angle(np.vdot(found, true))) - true)


def rms(errors: Array) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def compare(map_estimate: MapEstimate, recording: Recording) -> tuple[Array, Array]:
    """`errors` and `squares`, for a map whose origin is the recording's start."""
    true, mapped = recording.landmarks, map_estimate.landmarks
    own = [k for k, name in enumerate(mapped.ids) if name in true.ids and mapped.stddevs[k] < UNKNOWN]
    found = points(mapped.positions[own])
    places = points(true.positions[[true.ids.index(mapped.ids[k]) for k in own]])
    x, y, yaw = recording.truth[0, [1, 2, 6]]
    yaw = yaw if np.isfinite(yaw) else (recording.settings.initial_pose or ())[-1]
    off = found - (places - complex(x, y)) * np.exp(-1j * yaw)
    rows = np.column_stack([off.real, off.imag])
    squares = np.sum(rows * np.linalg.solve(map_estimate.covariances[own], rows[..., None])[..., 0], axis=1)
    return aligned_errors(found, places), squares


def measure(recording: Recording, heights: bool = False) -> Result:
    blind = unmapped(recording, heights)
    localizer = start(blind)
    rows = np.array([(each.stamp, *each.pose[:2]) for _, each in ticks(blind, localizer, 5.0) if each])
    truth = recording.truth
    found = np.interp(truth[:, 0], rows[:, 0], points(rows[:, 1:]))
    true, last = points(truth[:, 1:]), slice(-(len(truth) // 10), None)
    map_estimate = localizer.map_estimate()
    errors, squares = compare(map_estimate, recording)
    missing, others = (
        len(recording.landmarks) - len(errors),
        set(map_estimate.landmarks.ids) - set(recording.landmarks.ids),
    )
    codes = {each.code for each in localizer.diagnostics(recording.measurements[-1].received).findings}
    path = aligned_errors(found, true)
    return Result(rms(path), rms(path[last]), errors, squares, missing, len(others), codes)


def report(name: str, result: Result) -> None:
    print(
        f"{name}: path {result.path:.3f} m, its last tenth {result.last_tenth:.3f} m, "
        f"landmarks {rms(result.errors):.3f} m, {result.missing} not placed, {result.others} others; "
        f"{sorted(result.codes)}"
    )


def main(names: list[str]) -> None:
    for name in names or [*LOGS, *HALLS]:
        if name in LOGS:
            recording = LOGS[name]()
            report(name, measure(recording))
            report_cuts([rms(measure(each).errors) for each in cuts(recording)])
            fixed = [each for each in recording.measurements if each.landmark in (None, *recording.landmarks.ids)]
            if len(fixed) < len(recording.measurements):
                report(f"{name} with no sightings of other robots", measure(replace(recording, measurements=fixed)))
            continue
        scenario, heights = HALLS[name]
        drives = (simulate(scenario, seed) for seed in range(RUNS))
        results = [measure(with_robots(each) if name.startswith("robots") else each, heights) for each in drives]
        errors, squares = (np.concatenate([getattr(each, key) for each in results]) for key in ("errors", "squares"))
        astray = [each.codes for each in results if each.errors.max() > MIRRORED]
        print(
            f"{name}: {len(errors)} anchors placed, {sum(each.missing for each in results)} not, "
            f"{sum(each.others for each in results)} others, "
            f"{np.sum(errors > MIRRORED)} mirrored or astray, with findings {astray}; "
            f"error {rms(errors):.3f} m, "
            f"{np.mean(squares < COVERED):.1%} within 3σ, NEES {squares.mean() / 2:.2f} per degree of freedom"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
