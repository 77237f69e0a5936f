"""`kbf survey`: a bag in; a landmark file, the optimised path and a report out."""

from dataclasses import replace
from pathlib import Path

import click
from rich.console import Console

from kbf_localization.cli.options import PATH
from kbf_localization.diagnostics.ground_truth import GroundTruthEvaluator
from kbf_localization.io.bags.reader import Bag
from kbf_localization.io.files.landmarks import dump_landmarks, load_landmarks
from kbf_localization.io.files.outputs import check_not_inputs, output_folder
from kbf_localization.io.files.text import located
from kbf_localization.io.parameters.load import dump_settings, load_settings
from kbf_localization.mapping.survey.path import estimates
from kbf_localization.mapping.survey.survey import Survey
from kbf_localization.report.console import print_landmarks, print_summary
from kbf_localization.report.history import History
from kbf_localization.report.page import write_report
from kbf_localization.report.tables import landmark_entries
from kbf_localization.runtime.recording import Drive, on_one_clock, read_drive
from kbf_localization.runtime.replay import Replay
from kbf_localization.runtime.results import row_files, summarize, write_summary

MAP, PARAMETERS = "landmarks.csv", "params.yaml"
HEADING = "# Localizes on the map that kbf survey wrote beside it.\n"


@click.command("survey")
@click.argument("bag", type=PATH)
@click.option("--params", type=PATH, required=True, help="Parameter file. It need not name any landmarks.")
@click.option("--landmarks", metavar="PATH", help="Landmarks to build on and check, in place of the parameter file's.")
@click.option("--out", type=PATH, required=True, help="Folder for the results.")
def command(bag: Path, params: Path, landmarks: str | None, out: Path) -> None:
    """Measure the landmarks from the drive in BAG, and check those that are already listed."""
    settings = load_settings(params, overrides={"landmarks": landmarks, "map_landmarks": True, "filter": "ekf"})
    file = load_landmarks(settings.landmarks, settings.datum, settings.motion)
    check_not_inputs([out / MAP, out / PARAMETERS], [params, settings.landmarks])
    with Bag(bag) as source:
        drive = read_drive(source, settings, file)
    with located(bag), Console(stderr=True).status("Surveying"):
        aligned = list(on_one_clock(drive.measurements, settings))
        survey = Survey(aligned, settings, drive.mounts, file)
    history = History(survey.landmarks)
    with output_folder(out, "survey") as stage:
        run = _write_path(survey, drive, stage, history)
        summary = summarize(run, settings) | {"filter": "survey", "landmarks": landmark_entries(survey.landmarks)}
        write_summary(stage, summary)
        write_report(stage, history, summary, bag)
        (stage / MAP).write_text(dump_landmarks(survey.landmarks), encoding="utf-8")
        ready = replace(survey.localizing(), landmarks=str(out.resolve() / MAP))
        (stage / PARAMETERS).write_text(HEADING + dump_settings(ready), encoding="utf-8")
    print_landmarks(summary)
    print_summary(summary)
    click.echo(f"Wrote {out / MAP} and the files beside it.")


def _write_path(survey: Survey, drive: Drive, folder: Path, history: History) -> Replay:
    """Write the rows, and score them against the bag's ground truth."""
    truth, waiting, rows = GroundTruthEvaluator(), sorted(drive.truth, key=lambda each: -each.stamp), 0
    with row_files(folder) as write:
        for estimate in estimates(survey):
            while waiting and not waiting[-1].stamp > estimate.stamp:
                truth.add_truth(waiting.pop())
            truth.add_estimate(estimate)
            write(estimate)
            history.add(estimate, truth)
            rows += 1
    diagnostics = survey.diagnostics()
    diagnostics.findings[:0] = drive.findings
    scores = truth.summary() if survey.settings.ground_truth else None
    return Replay(diagnostics, scores, rows / survey.settings.rate, len(drive.measurements), rows, survey.landmarks)
