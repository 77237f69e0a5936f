"""CPU time of the Localizer alone, in µs a measurement, beside a textbook EKF in NumPy.

In order, each measurement arrives at its stamp. Late, ranges lag by 30 ms and odometry by 5 ms, and an estimate is
taken 50 times a second, so the filter keeps rewinding; those estimates are in the figure.
"""

import math
from collections import deque
from dataclasses import replace
from functools import partial
from itertools import groupby

import click
import numpy as np

from benchmarks import baselines
from benchmarks.finding import start
from benchmarks.timing import cpu_seconds, print_header, print_row
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import Measurement
from kbf_localization.simulation import SCENARIOS, Recording, Scenario, simulate

RATE = 50.0
ON_TIME = {"imu_latency": 0.0, "odometry_latency": 0.0, "range_latency": 0.0}
FOUR = Scenario(anchors=4)
# The scenario, the filter, and how many landmarks that are never heard are added to the map.
CASES = {
    "planar EKF": (FOUR, "ekf", 0),
    "planar UKF": (FOUR, "ukf", 0),
    "particle": (FOUR, "particle", 0),
    "spatial EKF, 8 landmarks": (SCENARIOS["flight"], "ekf", 0),
    "spatial UKF, 8 landmarks": (SCENARIOS["flight"], "ukf", 0),
    **{f"planar EKF, 4 heard of {count:,}": (FOUR, "ekf", count - 4) for count in (100, 10_000)},
    **{f"planar EKF, {count:,} heard in turn": (Scenario(anchors=count), "ekf", 0) for count in (6, 100, 10_000)},
}


def with_unheard(recording: Recording, count: int) -> Recording:
    ids = (*recording.landmarks.ids, *(f"unheard{number}" for number in range(count)))
    places = np.random.default_rng(0).uniform((-500, -500, 2), (500, 500, 3), (count, 3))
    return replace(recording, landmarks=Landmarks(ids, np.vstack([recording.landmarks.positions, places])))


def microseconds(recording: Recording, batches: list[list[Measurement]]) -> float:
    """An estimate is taken after each batch."""
    localizer = start(recording)

    def run() -> None:
        for batch in batches:
            deque(map(localizer.add, batch), maxlen=0)
            localizer.estimate(batch[-1].received)

    seconds = cpu_seconds(run)
    if localizer.status != "tracking":
        raise click.ClickException(f"The filter ended as {localizer.status}, so its time means nothing.")
    return 1e6 * seconds / len(recording.measurements)


def by_tick(recording: Recording) -> list[list[Measurement]]:
    return [list(batch) for _, batch in groupby(recording.measurements, lambda each: math.ceil(each.received * RATE))]


@click.command(help=__doc__)
@click.option("--seconds", default=120.0, show_default=True, help="Length of each simulated drive.")
@click.option("--repeats", default=3, show_default=True, help="The best of so many is shown.")
def main(seconds: float, repeats: int) -> None:
    print_header("Filter", "In order, µs", "Late, µs")
    for name, (scenario, filter_name, unheard) in CASES.items():
        drives = (simulate(replace(scenario, duration=seconds, **changes), 0) for changes in (ON_TIME, {}))
        prompt, late = (with_unheard(each, unheard).with_settings(filter=filter_name) for each in drives)
        runs = (prompt, [prompt.measurements]), (late, by_tick(late))
        print_row(name, *(min(microseconds(*run) for _ in range(repeats)) for run in runs))
    plain = simulate(replace(Scenario(duration=seconds, imu_rate=0.0), **ON_TIME), 0)
    cost = min(cpu_seconds(partial(baselines.ekf, plain)) for _ in range(repeats))
    print_row("textbook EKF in NumPy, no IMU", 1e6 * cost / len(plain.measurements), "")


if __name__ == "__main__":
    main()
