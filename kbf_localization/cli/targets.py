"""`kbf targets`: detections in; each target's centre and covariance out."""

from pathlib import Path

import click

from kbf_localization.errors import InputError
from kbf_localization.io.files.detections import load_detections
from kbf_localization.io.files.outputs import check_not_inputs, write_outputs
from kbf_localization.io.files.targets import dump_as_landmarks, dumper
from kbf_localization.io.parameters.load import load_plain
from kbf_localization.mapping.targets import Fit, TargetWorker
from kbf_localization.settings.targets import TargetSettings

PATH = click.Path(path_type=Path)


@click.command("targets")
@click.argument("detections", type=PATH)
@click.option("--out", type=PATH, required=True, help="A .csv, .kml or .geojson file for the targets.")
@click.option("--landmarks", type=PATH, help="Also write them as a landmark file (.csv).")
@click.option("--plot", type=PATH, help="Also draw them (.svg).")
@click.option("--label", metavar="COLUMN", help="The CSV column of labels. Default: label, colour, color or class.")
@click.option("--ignore-labels", is_flag=True, help="Fit all detections together, whatever their label or folder.")
@click.option("--params", type=PATH, help="Parameter file, as for targets_node.")
@click.option("--set", "rules", metavar="KEY=VALUE", multiple=True, help="One parameter, which beats the file.")
def command(
    detections: Path,
    out: Path,
    landmarks: Path | None,
    plot: Path | None,
    label: str | None,
    ignore_labels: bool,
    params: Path | None,
    rules: tuple[str, ...],
) -> None:
    """Count and place the fixed targets in DETECTIONS, a .csv, .kml or .kmz file."""
    overrides = dict(rule.partition("=")[::2] for rule in rules)
    settings, _ = load_plain(TargetSettings, [params] if params else [], "targets_node", overrides)
    dump = dumper(out)
    for path, suffix in (landmarks, ".csv"), (plot, ".svg"):
        if path and path.suffix.lower() != suffix:
            raise InputError(f"{path}: must end in {suffix}. Rename it.")
    check_not_inputs([out, landmarks, plot], [detections, params])
    paths = [each.resolve() for each in (out, landmarks, plot) if each]
    if len(set(paths)) < len(paths):
        raise InputError("one file is named twice, and would be written over. Give each result a name of its own.")
    worker = TargetWorker(settings)
    load_detections(detections, worker, label, labelled=not ignore_labels)
    fit = worker.fit()
    _print(fit, worker.added)
    texts = {out: dump(fit.targets)}
    if landmarks:
        texts[landmarks] = dump_as_landmarks(fit.targets)
    if plot:
        from kbf_localization.report.target_plot import target_plot

        texts[plot] = target_plot(fit)
    write_outputs(texts, "targets")
    click.echo(f"Wrote {', '.join(map(str, texts))}.")


def _print(fit: Fit, detections: int) -> None:
    click.echo(f"{len(fit.targets)} target(s) in {detections} detections.")
    for each in fit.targets:
        place = " ({:.7f}°, {:.7f}°)".format(*each.place) if each.place else ""
        x, y, _ = each.position
        click.echo(f"  {each.id}: x {x:.2f}, y {y:.2f} ± {each.stddev:.2f} m{place}, {each.detections} detections")
    if fit.datum:
        click.echo(f"x and y are about `datum: {fit.datum.text()}`.")
    for note in fit.notes:
        click.echo(f"Note: {note}")
