"""`kbf track`: detections to tracks, both as MOTChallenge text."""

from pathlib import Path

import click

from kbf_localization.cli.options import PATH
from kbf_localization.errors import InputError
from kbf_localization.io.files.mot import dump_tracks, load_detections
from kbf_localization.io.files.outputs import check_not_inputs, write_outputs
from kbf_localization.io.files.text import located
from kbf_localization.io.parameters.load import load_plain
from kbf_localization.io.parameters.values import scalar
from kbf_localization.tracking.sequence import follow
from kbf_localization.tracking.settings import TrackerSettings
from kbf_localization.tracking.tracker import Tracker


@click.command("track")
@click.argument("detections", type=PATH)
@click.option("--out", type=PATH, required=True, help="The file of tracks.")
@click.option("--rate", default=25.0, show_default=True, help="The video's frames a second.")
@click.option("--full-score", default=1.0, show_default=True, help="The score of a certain detection.")
@click.option("--params", type=PATH, help="A parameter file for tracker_node.")
def command(detections: Path, out: Path, rate: float, full_score: float, params: Path | None) -> None:
    """Follow the boxes in DETECTIONS, whose rows are frame, id, left, top, width, height, score."""
    with located("--rate"):
        scalar(float, rate, {"range": (0.01, 1e4), "unit": "Hz"})
    with located("--full-score"):
        scalar(float, full_score, {"range": (1e-3, 1e6)})
    settings, _ = load_plain(TrackerSettings, [params] if params else [], "tracker_node")
    if rate * settings.timeout < 1.0:
        raise InputError(f"at --rate {rate:g}, every track would end between two frames. Raise `timeout`.")
    frames = load_detections(detections, full_score)
    check_not_inputs([out], [detections, params])
    tracker = Tracker("corners", settings)
    with located(detections):
        text = "".join(dump_tracks(frame, tracks) for frame, tracks in follow(tracker, frames, rate))
    write_outputs({out: text}, "track")
    click.echo(f"Wrote {out}: {tracker.confirmed} tracks from {sum(map(len, frames.values()))} detections.")
    if tracker.detections.invalid:
        click.echo(f"Ignored {tracker.detections.invalid} boxes with no area or a value over 1e9.", err=True)
    if not tracker.confirmed:
        click.echo("No track was confirmed. Check that scores run from 0 to 1 and frames count up by one.", err=True)
