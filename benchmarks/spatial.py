"""Position RMSE on the 3D logs with default settings, live and smoothed, beside other methods on the same window."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import click
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from benchmarks.accuracy import SETTLING, table
from benchmarks.finding import start, ticks
from benchmarks.spatial_logs import LOGS, hanyang_estimates
from kbf_localization.core.arrays import Array
from kbf_localization.errors import InputError
from kbf_localization.estimator.smoothing.backward_pass import Smoother
from kbf_localization.records.estimate import Estimate
from kbf_localization.records.measurement import RANGE
from kbf_localization.simulation.recording import Recording, positions_at

RATE = 50.0  # Hz


def unaligned(positions: Array, true: Array) -> Array:
    return positions - true


def shifted(positions: Array, true: Array) -> Array:
    """Every method is given the origin that suits it best."""
    return positions - positions.mean(axis=0) - true + true.mean(axis=0)


def rigid(positions: Array, true: Array) -> Array:
    """The same, and the rotation too."""
    positions, true = positions - positions.mean(axis=0), true - true.mean(axis=0)
    return Rotation.align_vectors(true, positions)[0].apply(positions) - true


class Rule(NamedTuple):
    axes: int
    settling: float  # s at the start of the truth that are not scored
    errors: Callable[[Array, Array], Array]

    def __str__(self) -> str:
        return f"{self.axes}D from {self.settling:g} s, {self.errors.__name__}"


PLANAR = Rule(2, SETTLING, unaligned)
# The first of each is the log's headline.
RULES = {name: [PLANAR, PLANAR._replace(axes=3)] if name.endswith("spatial") else [PLANAR] for name in LOGS} | {
    "isas": [Rule(3, 10.0, rigid)],
    "iasl": [Rule(3, 10.0, shifted), Rule(3, SETTLING, shifted), Rule(2, SETTLING, shifted)],
}


@cache
def load(name: str) -> Recording:
    return LOGS[name]()


def score(name: str, estimates: Sequence[Estimate]) -> float:
    """The log's headline RMSE."""
    return rmse(load(name), track(estimates), RULES[name][0])


def rmse(recording: Recording, rows: Array, rule: Rule) -> float:
    """Of rows of t x y z, at the truth's stamps. A track that starts late or ends early is held still there."""
    first, last = recording.truth[0, 0], recording.measurements[-1].stamp
    truth = recording.truth[(recording.truth[:, 0] >= first + rule.settling) & (recording.truth[:, 0] <= last)]
    errors = rule.errors(positions_at(truth[:, 0], rows), truth[:, 1:4])[:, : rule.axes]
    return float(np.sqrt(np.mean(np.sum(errors**2, axis=1))))


def track(estimates: Sequence[Estimate]) -> Array:
    return np.array([(each.stamp, *each.pose[:3]) for each in estimates])


def online(recording: Recording, rate: float = RATE) -> list[Estimate]:
    return [each for _, each in ticks(recording, start(recording), rate) if each is not None]


def smoothed(recording: Recording, rate: float = RATE) -> list[Estimate]:
    smoother = Smoother(start(recording))
    for _ in ticks(recording, smoother.localizer, rate):
        smoother.tick()
    return [each for each in smoother.estimates() if each is not None]


def per_epoch_least_squares(recording: Recording) -> Array:
    """The tag's position from each message with four ranges or more, starting from the last fix."""
    places = dict(zip(recording.landmarks.ids, recording.landmarks.positions, strict=True))
    position, rows = recording.landmarks.positions.mean(axis=0), []
    for stamp, epoch in groupby((each for each in recording.measurements if each.landmark), attrgetter("stamp")):
        scan = np.array([(each.values[RANGE], *places[each.landmark or ""]) for each in epoch])
        if len(scan) >= 4:
            position = least_squares(_residuals, position, method="lm", args=(scan,)).x
            rows.append((stamp, *position))
    return np.array(rows)


def others(name: str) -> dict[str, Array]:
    if name.startswith("hanyang"):
        return {f"authors' {method}": rows for method, rows in hanyang_estimates(name.split("-")[1]).items()}
    return {"per-epoch least squares": per_epoch_least_squares(load(name))}


def _residuals(position: Array, scan: Array) -> Array:
    return np.linalg.norm(position - scan[:, 1:], axis=1) - scan[:, 0]


RUNS: dict[str, Callable[[Recording, float], list[Estimate]]] = {
    "ekf": online,
    "ukf": lambda recording, rate: online(recording.with_settings(filter="ukf"), rate),
    "smoothed": smoothed,
}


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(LOGS)))
@click.option("--run", "runs", multiple=True, default=list(RUNS), type=click.Choice(list(RUNS)), help="Only these.")
def main(names: tuple[str, ...], runs: tuple[str, ...]) -> None:
    rows = {}
    for name in names or LOGS:
        try:
            recording = load(name)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        ours, theirs = [track(RUNS[run](recording, RATE)) for run in runs], others(name)
        for rule in RULES[name]:
            beside = ", ".join(f"{method} {rmse(recording, each, rule):.3f}" for method, each in theirs.items())
            rows[f"{name}, {rule}"] = [*(f"{rmse(recording, each, rule):.3f}" for each in ours), beside]
    click.echo(table([*runs, "beside"], rows), nl=False)


if __name__ == "__main__":
    main()
