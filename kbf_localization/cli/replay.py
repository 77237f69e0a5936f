"""`kbf replay`: a bag in; the estimate, scores and a report out."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click

from kbf_localization.cli.options import PATH
from kbf_localization.errors import InputError
from kbf_localization.io.bags.reader import Bag
from kbf_localization.io.files.landmarks import dump_landmarks, load_landmarks
from kbf_localization.io.files.outputs import is_same_file, is_unedited, output_folder
from kbf_localization.io.parameters.load import dump_settings, load_settings
from kbf_localization.report.console import plain, print_comparison, print_section, print_summary
from kbf_localization.report.history import History
from kbf_localization.runtime.find_sensors import discover
from kbf_localization.runtime.pipeline import Pipeline
from kbf_localization.runtime.replay import replay
from kbf_localization.runtime.results import row_files, summarize, write_summary
from kbf_localization.runtime.smoothed_replay import RememberingPipeline
from kbf_localization.settings.schema import Settings

HEADING = "# The settings that kbf replay used.\n"


@click.command("replay")
@click.argument("bags", type=PATH, nargs=-1, required=True, metavar="BAG...")
@click.option("--params", type=PATH, help="Parameter file. Without one, the sensors are found by type.")
@click.option("--landmarks", metavar="PATH", help="Landmark file, in place of the parameter file's.")
@click.option("--filter", "filter_name", metavar="NAME", help="The filter, in place of the parameter file's.")
@click.option("--smooth", is_flag=True, help="Estimate each row from the whole bag, not only from what came before.")
@click.option("--no-report", is_flag=True, help="Skip report.html.")
@click.option("--out", type=PATH, required=True, help="Folder for the results.")
def command(
    bags: tuple[Path, ...],
    params: Path | None,
    landmarks: str | None,
    filter_name: str | None,
    smooth: bool,
    no_report: bool,
    out: Path,
) -> None:
    """Run BAG through the filter. BAG is a ROS 2 bag folder, or a .db3, .mcap or ROS 1 .bag file.

    Several bags run on all cores, each into a folder of its own under --out.
    """
    overrides = {"landmarks": landmarks, "filter": filter_name}
    settings = load_settings(params, overrides=overrides) if params else None
    job = partial(
        _replay_one, params=params, settings=settings, overrides=overrides, report=not no_report, smooth=smooth
    )
    if len(bags) == 1:
        job(bags[0], out)
        return
    from kbf_localization.cli.batch import run_batch

    summaries = {}
    for outcome in run_batch(job, bags, out):
        print_section(outcome.name, outcome.text)
        summaries[outcome.name] = outcome.summary
    print_comparison(summaries)
    if failed := [plain(name).plain for name, summary in summaries.items() if summary is None]:
        raise InputError(f"{len(failed)} of {len(summaries)} bags failed, for the reasons above: {', '.join(failed)}")


def _replay_one(
    bag: Path,
    out: Path,
    params: Path | None,
    settings: Settings | None,
    overrides: dict[str, Any],
    report: bool,
    smooth: bool,
) -> dict[str, Any]:
    with Bag(bag) as source:
        if settings is None:
            settings, notes = discover(source, overrides)
            click.echo("\n  ".join(["No --params given, so the sensors are found by type:", *notes]))
        return run_replay(source, settings, out, report, smooth, params)


def run_replay(
    bag: Bag | Path,
    settings: Settings,
    out: Path,
    report: bool = True,
    smooth: bool = False,
    params: Path | None = None,
) -> dict[str, Any]:
    """Write the result files into `out`, print the scores, and return the summary. `params` gave `settings`."""
    landmarks = load_landmarks(settings.landmarks, settings.datum, settings.motion)
    spatial = settings.motion == "spatial"
    history = History(landmarks, spatial) if report else None
    taken = is_same_file(out / "landmarks.csv", settings.landmarks)
    mapped = out / ("landmarks.mapped.csv" if taken else "landmarks.csv")
    with output_folder(out, "replay") as stage:
        _save_settings(settings, params, stage, out / "params.yaml")
        with row_files(stage, spatial) as write, _progress_bar() as progress:
            if smooth:
                remembering = RememberingPipeline(settings, landmarks)
                run = remembering.smooth(replay(remembering, bag, progress), write, history)
            else:
                run = replay(Pipeline(settings, landmarks), bag, progress, write, history)
        summary = summarize(run, settings) | {"smoothed": smooth}
        write_summary(stage, summary)
        if settings.map_landmarks and len(run.landmarks):
            (stage / mapped.name).write_text(dump_landmarks(run.landmarks), encoding="utf-8")
        if history is not None:
            from kbf_localization.report.page import write_report

            history.landmarks = run.landmarks
            write_report(stage, history, summary, bag.path if isinstance(bag, Bag) else bag)
    print_summary(summary)
    if settings.map_landmarks and len(run.landmarks):
        click.echo(f"Wrote {len(run.landmarks)} landmarks to {mapped}.")
    elif settings.map_landmarks:
        click.echo(f"No landmark could be placed, so {mapped} was not written.")
    click.echo(f"Wrote {out / ('report.html' if report else 'estimate.csv')} and the files beside it.")
    if not report and (out / "report.html").exists():
        click.echo(f"{out / 'report.html'} is from an earlier run.")
    return summary


def _save_settings(settings: Settings, params: Path | None, stage: Path, saved: Path) -> None:
    """The user's own parameter file may stand where the settings are saved. It stays, and must then say the same."""
    if is_same_file(saved, params) and not is_unedited(saved, "replay"):
        if load_settings(saved) != settings:
            raise InputError(f"{saved}: would be written over with other settings. Choose another --out.")
    else:
        (stage / saved.name).write_text(HEADING + dump_settings(settings), encoding="utf-8")


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Replaying")
        yield lambda done, total: bar.update(task, completed=done, total=total)
