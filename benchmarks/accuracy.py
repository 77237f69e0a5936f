"""Runs the public logs through `kbf replay` with default settings, and prints the tables of docs/accuracy.md."""

import csv
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from benchmarks import baselines, logs
from kbf_localization.core.arrays import Array
from kbf_localization.core.consistency import ELLIPSE_95
from kbf_localization.errors import InputError
from kbf_localization.io.bag_writer import BAG, LANDMARKS, PARAMETERS, write_recording
from kbf_localization.io.files.atomic import write_file
from kbf_localization.io.parameters.load import dump_settings
from kbf_localization.simulation.recording import Recording

RUNS = {name: ("--filter", name) for name in ("ekf", "ukf", "particle")} | {"smoothed": ("--smooth",)}
BASELINES = {
    "trilateration": baselines.trilateration,
    "dead reckoning": baselines.dead_reckoning,
    "textbook EKF": baselines.ekf,
}
COLUMNS = ("t", "x", "y", "var_x", "cov_x_y", "var_y")
SETTLING = 60.0  # s after the start that are not scored


class Score(NamedTuple):
    rmse: float
    coverage: float  # share of the true positions inside the 95% ellipse; NaN with no covariance

    def __str__(self) -> str:
        return f"{self.rmse:.3f}" + ("" if np.isnan(self.coverage) else f" ({self.coverage:.0%})")


def score(estimates: Array, truth: Array, settling: float = SETTLING) -> Score:
    """Planar error at the truth's stamps, with no alignment. `estimates` has rows of `COLUMNS`, `truth` of t x y."""
    stamps, true_x, true_y = truth[truth[:, 0] >= truth[0, 0] + settling, :3].T
    x, y, xx, xy, yy = (np.interp(stamps, estimates[:, 0], column) for column in estimates[:, 1:].T)
    dx, dy = x - true_x, y - true_y
    distances = (yy * dx**2 - 2 * xy * dx * dy + xx * dy**2) / (xx * yy - xy**2)
    coverage = np.nan if np.isnan(distances).all() else np.mean(distances <= ELLIPSE_95)
    return Score(float(np.sqrt(np.mean(dx**2 + dy**2))), float(coverage))


def read_estimates(path: Path) -> Array:
    with path.open(newline="") as file:
        header = next(csv.reader(file))
        return np.loadtxt(file, delimiter=",", usecols=[header.index(name) for name in COLUMNS])


def replay(recording: Recording, folder: Path, run: str, report: bool = False) -> Score:
    """Score the real command on the recording, whose bag is kept in `folder` for the next run."""
    saved = folder / PARAMETERS
    if not saved.exists() or saved.stat().st_mtime < Path(logs.__file__).stat().st_mtime:
        write_recording(recording, folder)
    parameters, out = folder / "run.yaml", folder / run
    write_file(parameters, dump_settings(replace(recording.settings, landmarks=LANDMARKS)))
    command = [Path(sys.executable).with_name("kbf"), "replay", folder / BAG, "--params", parameters, "--out", out]
    subprocess.run([*command, *RUNS[run], *([] if report else ["--no-report"])], check=True, stdout=subprocess.DEVNULL)
    return score(read_estimates(out / "estimate.csv"), recording.truth)


def evo_rmse(trajectory: Path, truth: Array) -> float:
    """evo's absolute position error. It pairs nearest stamps, where `score` interpolates."""
    from evo.core import metrics, sync
    from evo.core.trajectory import PoseTrajectory3D
    from evo.tools.file_interface import read_tum_trajectory_file

    scored = truth[truth[:, 0] >= truth[0, 0] + SETTLING]
    reference = PoseTrajectory3D(scored[:, 1:4], np.tile([1.0, 0.0, 0.0, 0.0], (len(scored), 1)), scored[:, 0])
    error = metrics.APE(metrics.PoseRelation.translation_part)
    error.process_data(sync.associate_trajectories(reference, read_tum_trajectory_file(trajectory), max_diff=0.02))
    return float(error.get_statistic(metrics.StatisticsType.rmse))


def table(columns: list[str], rows: dict[str, list[str]]) -> str:
    lines = [["Log", *columns], ["---"] * (1 + len(columns)), *([name, *cells] for name, cells in rows.items())]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(logs.LOGS)))
@click.option("--start-pose", is_flag=True, help="Give the filters the true start pose, as the baselines are.")
@click.option("--run", "runs", multiple=True, default=list(RUNS), type=click.Choice(list(RUNS)), help="Only these.")
@click.option("--report", is_flag=True, help="Also write each run's report.html.")
@click.option("--out", type=click.Path(path_type=Path), default="out/accuracy", show_default=True)
def main(names: tuple[str, ...], start_pose: bool, runs: tuple[str, ...], report: bool, out: Path) -> None:
    scores, checks = {}, {}
    for name in names or logs.LOGS:
        try:
            recording = logs.LOGS[name]()
        except InputError as error:
            raise click.ClickException(str(error)) from None
        given = recording if start_pose else recording.with_settings(initial_pose=None)
        scores[name] = [str(replay(given, out / name, run, report)) for run in runs]
        scores[name] += [str(score(method(recording), recording.truth)) for method in BASELINES.values()]
        checks[name] = [f"{evo_rmse(out / name / run / 'trajectory.tum', recording.truth):.3f}" for run in runs]
    click.echo(table([*runs, *BASELINES], scores))
    click.echo(table([f"{run}, by evo" for run in runs], checks), nl=False)


if __name__ == "__main__":
    main()
