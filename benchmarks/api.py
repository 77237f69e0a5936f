"""CPU time of the Python API, in µs a reading, on a simulated drive with an IMU, wheels and ranges.

`add` checks a reading and queues it, and fusing happens in `estimate` or once 4,096 readings wait. So the first row
times short runs of `add` alone, and the others include the fusing.
"""

import math
import time
from collections import defaultdict
from dataclasses import replace
from typing import Any

import click
import yaml

from benchmarks.engine import ON_TIME
from benchmarks.timing import print_header, print_row
from kbf_localization import Localizer
from kbf_localization.io.parameters.load import dump_settings
from kbf_localization.simulation import Recording, Scenario, simulate

BATCH = 2000
Call = tuple[str, float, dict[str, Any]]


def calls_of(recording: Recording) -> list[Call]:
    """The values that a planar robot fuses."""
    calls: list[Call] = []
    for each in recording.measurements:
        name, values = recording.settings.sensors[each.sensor].name, each.values
        given = {
            "imu": {"vyaw": values[5]},
            "wheels": {"vx": values[0], "vy": values[1], "vyaw": values[5]},
            "uwb": {"landmark": each.landmark, "range": values[0]},
        }
        calls.append((name, each.stamp, given[name]))
    return calls


def localizer(recording: Recording) -> Localizer:
    landmarks = dict(zip(recording.landmarks.ids, recording.landmarks.positions, strict=True))
    return Localizer(yaml.safe_load(dump_settings(recording.settings)), landmarks=landmarks)


def one_by_one(robot: Localizer, calls: list[Call], batch: int) -> tuple[float, float]:
    """Seconds in `add` and in all, with an estimate after each batch."""
    batches = [calls[first : first + batch] for first in range(0, len(calls), batch)]
    adding, start = 0.0, time.process_time()
    for each in batches:
        before = time.process_time()
        for name, t, values in each:
            robot.add(name, t, **values)
        adding += time.process_time() - before
        robot.estimate(t)
    return adding, time.process_time() - start


def in_bulk(robot: Localizer, calls: list[Call]) -> float:
    logs: dict[str, dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for name, t, values in calls:
        for key, value in {"t": t, **values}.items():
            logs[name][key].append(value)
    start = time.process_time()
    for name, columns in logs.items():
        robot.add_many(name, **columns)
    robot.estimate(calls[-1][1])
    return time.process_time() - start


@click.command(help=__doc__)
@click.option("--seconds", default=120.0, show_default=True, help="Length of the simulated drive.")
@click.option("--repeats", default=5, show_default=True, help="The best of so many is shown.")
def main(seconds: float, repeats: int) -> None:
    recording = simulate(replace(Scenario(duration=seconds), **ON_TIME), 0)
    calls = calls_of(recording)
    a_tick = math.ceil(len(calls) / seconds / 50.0)
    cases = {
        "`add`, without fusing": lambda robot: one_by_one(robot, calls, BATCH)[0],
        "`add` and fusing": lambda robot: one_by_one(robot, calls, BATCH)[1],
        f"`add`, fusing and an `estimate` every {a_tick} readings": lambda robot: one_by_one(robot, calls, a_tick)[1],
        "`add_many` and fusing": lambda robot: in_bulk(robot, calls),
    }
    print_header("Call", "µs a reading")
    for name, case in cases.items():
        print_row(name, 1e6 * min(case(localizer(recording)) for _ in range(repeats)) / len(calls))


if __name__ == "__main__":
    main()
