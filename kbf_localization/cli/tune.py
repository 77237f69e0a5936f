"""`kbf tune`: a bag in; a parameter file with each sensor's noise, calibration and delay out."""

from collections.abc import Iterator
from pathlib import Path

import click
from rich import box
from rich.console import Console
from rich.table import Column, Table

from kbf_localization.cli.options import PATH
from kbf_localization.io.bags.reader import Bag
from kbf_localization.io.files.landmarks import load_landmarks
from kbf_localization.io.files.outputs import check_not_inputs, write_outputs
from kbf_localization.io.files.text import located
from kbf_localization.io.parameters.load import load_layers
from kbf_localization.records.diagnostics import OK, SensorDiagnostics
from kbf_localization.report.console import plain
from kbf_localization.runtime.recording import read_drive
from kbf_localization.tools.tune.tuner import Tuning, tune
from kbf_localization.tools.tune.writing import clock_note, parameter_file

WORSE = 0.05  # fall in log-likelihood a residual, or in the share fused, that is worth a warning


@click.command("tune")
@click.argument("bag", type=PATH)
@click.option("--params", type=PATH, required=True, help="Parameter file to start from. It is never changed.")
@click.option("--reference", metavar="SENSOR", help="The sensor whose stamps are right. Default: the earliest.")
@click.option("--out", type=PATH, required=True, help="Parameter file to write.")
def command(bag: Path, params: Path, reference: str | None, out: Path) -> None:
    """Find each sensor's noise, calibration and delay from BAG. It needs no ground truth."""
    settings, ros_values = load_layers([params])
    check_not_inputs([out], [bag, params, settings.landmarks])
    with Bag(bag) as source:
        drive = read_drive(source, settings, load_landmarks(settings.landmarks, settings.datum, settings.motion))
    console = Console(highlight=False, soft_wrap=True)
    for finding in drive.findings:
        if finding.level > OK:
            console.print(plain(f"Warning: {finding.source}: {finding.message}"))
    with located(bag), console.status("Fitting"):
        tuning = tune(drive, settings, reference)
    write_outputs({out: parameter_file(tuning, ros_values)}, "tune")
    console.print(f"Fitted to the first {tuning.fitted:.0f} s. Before → after on the last {tuning.held_out:.0f} s:")
    console.print(_comparison(tuning))
    for line in (*_remarks(tuning), f"Wrote {out}."):
        console.print(plain(line))


def _comparison(tuning: Tuning) -> Table:
    headings = (Column(name, justify="right") for name in ("log-likelihood", "NIS", "fused"))
    table = Table(Column("sensor", overflow="fold"), *headings, box=box.SIMPLE_HEAD, pad_edge=False)
    for old, new in zip(tuning.before.sensors, tuning.after.sensors, strict=True):
        table.add_row(
            plain(old.name),
            _change(old.log_likelihood, new.log_likelihood, ".2f"),
            _change(old.nis, new.nis, ".2f"),
            _change(_share_fused(old), _share_fused(new), ".1%"),
        )
    return table


def _remarks(tuning: Tuning) -> Iterator[str]:
    if tuning.before.rmse is not None:
        yield f"RMSE against the ground truth, which is not fitted: {_change(tuning.before.rmse, tuning.after.rmse)} m"
    for old, new, found in zip(tuning.before.sensors, tuning.after.sensors, tuning.learned, strict=True):
        if found.values:
            yield f"{old.name}: " + ", ".join(f"{key} {value:g}" for key, value in found.values.items())
        if found.hidden:
            yield f"{old.name}: the bag could not reveal {', '.join(found.hidden)}."
        scores = ((old.log_likelihood, new.log_likelihood), (_share_fused(old), _share_fused(new)))
        if any((after or 0.0) < (before or 0.0) - WORSE for before, after in scores):
            yield f"Warning: {old.name} fits the last part worse than before. Try the file on another bag first."
    if any(found.hidden for found in tuning.learned):
        yield "What was not revealed is left as it was. Starts, stops and turns both ways among landmarks show most."
    if tuning.unused:
        yield f"{tuning.unused} measurements were not used: they were too late, or beyond a jump in time."
    yield clock_note(tuning)


def _share_fused(sensor: SensorDiagnostics) -> float | None:
    return sensor.fused / sensor.received if sensor.received else None


def _change(before: float | None, after: float | None, style: str = ".3f") -> str:
    return " → ".join("-" if value is None else format(value, style) for value in (before, after))
