"""Runs the public logs through `kbf replay` with default settings, and prints each filter's error."""

import csv
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from benchmarks import logs
from kbf_localization.errors import InputError
from kbf_localization.filters.consistency import ELLIPSE_95
from kbf_localization.io.atomic import write_file
from kbf_localization.io.bag_writer import BAG, LANDMARKS, PARAMETERS, write_recording
from kbf_localization.io.parameters import dump_settings
from kbf_localization.simulation.recording import Array, Recording

FILTERS = ("ekf", "ukf")
COLUMNS = ("t", "x", "y", "var_x", "cov_x_y", "var_y")
SETTLING = 60.0  # s after the start that are not scored


class Score(NamedTuple):
    rmse: float
    coverage: float  # share of the true positions inside the 95% ellipse


def score(estimates: Array, truth: Array, settling: float = SETTLING) -> Score:
    """Planar error at the truth's stamps, with no alignment. `estimates` has rows of `COLUMNS`, `truth` of t x y."""
    stamps, true_x, true_y = truth[truth[:, 0] >= truth[0, 0] + settling, :3].T
    x, y, xx, xy, yy = (np.interp(stamps, estimates[:, 0], column) for column in estimates[:, 1:].T)
    dx, dy = x - true_x, y - true_y
    distances = (yy * dx**2 - 2 * xy * dx * dy + xx * dy**2) / (xx * yy - xy**2)
    return Score(float(np.sqrt(np.mean(dx**2 + dy**2))), float(np.mean(distances <= ELLIPSE_95)))


def read_estimates(path: Path) -> Array:
    with path.open(newline="") as file:
        header = next(csv.reader(file))
        return np.loadtxt(file, delimiter=",", usecols=[header.index(name) for name in COLUMNS])


def replay(recording: Recording, folder: Path, report: bool = False) -> Score:
    """Score the real command on the recording, whose bag is kept in `folder` for the next run."""
    saved = folder / PARAMETERS
    if not saved.exists() or saved.stat().st_mtime < Path(logs.__file__).stat().st_mtime:
        write_recording(recording, folder)
    parameters, out = folder / "run.yaml", folder / recording.settings.filter
    write_file(parameters, dump_settings(replace(recording.settings, landmarks=LANDMARKS)))
    command = [Path(sys.executable).with_name("kbf"), "replay", folder / BAG, "--params", parameters, "--out", out]
    subprocess.run(command + ([] if report else ["--no-report"]), check=True, stdout=subprocess.DEVNULL)
    return score(read_estimates(out / "estimate.csv"), recording.truth)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(logs.LOGS)))
@click.option("--start-pose/--no-start-pose", default=True, help="Whether the filter is given the true start pose.")
@click.option("--report", is_flag=True, help="Also write each run's report.html.")
@click.option("--out", type=click.Path(path_type=Path), default="out/accuracy", show_default=True)
def main(names: tuple[str, ...], start_pose: bool, report: bool, out: Path) -> None:
    click.echo("| Log | " + " | ".join(f"{name} RMSE, m | in the 95% ellipse" for name in FILTERS) + " |")
    click.echo("|---" * (1 + 2 * len(FILTERS)) + "|")
    for name in names or logs.LOGS:
        try:
            recording = logs.LOGS[name]()
        except InputError as error:
            raise click.ClickException(str(error)) from None
        if not start_pose:
            recording = recording.with_settings(initial_pose=None)
        scores = [replay(recording.with_settings(filter=each), out / name, report) for each in FILTERS]
        click.echo(f"| {name} | " + " | ".join(f"{rmse:.3f} | {coverage:.0%}" for rmse, coverage in scores) + " |")


if __name__ == "__main__":
    main()
