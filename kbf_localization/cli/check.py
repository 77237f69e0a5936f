"""`kbf check`: the sensors of a bag or a parameter file, and what is wrong with them."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import click
from rich.console import Console
from rich.text import Text

from kbf_localization.cli.options import PATH
from kbf_localization.io.bags.reader import Bag
from kbf_localization.io.files.commented import Prompt, commented_settings
from kbf_localization.io.files.landmarks import load_landmarks
from kbf_localization.io.files.outputs import check_not_inputs, write_outputs
from kbf_localization.io.parameters.load import load_settings
from kbf_localization.records.diagnostics import ERROR, OK, WARNING
from kbf_localization.report.console import finding_line, plain
from kbf_localization.report.findings import listed, told
from kbf_localization.report.tables import LEVELS
from kbf_localization.settings.schema import Settings
from kbf_localization.tools.check.propose import Proposal, propose
from kbf_localization.tools.check.run import Inspection, inspect

MAPPING_KEYS = ("items", "id", "landmark", "range", "bearing", "position")
CURED_BY_A_MOUNT = ("imu_tilted", "unknown_frame", "gyro_disagrees", "wrong_sign", "dropping")
NO_MOUNT = ("unknown_frame", "no_frame")


@click.command("check")
@click.argument("bag", type=PATH, required=False)
@click.option("--params", type=PATH, help="Parameter file. Without one, the sensors are found in the bag.")
@click.option("--landmarks", type=PATH, help="Landmark file, in place of the parameter file's.")
@click.option("--write", type=PATH, help="Save the settings as a commented parameter file.")
def command(bag: Path | None, params: Path | None, landmarks: Path | None, write: Path | None) -> None:
    """List the sensors of BAG, of --params or of both, and each fault with its cure. Exits with 1 on an error."""
    settings = load_settings(params, overrides={"landmarks": landmarks and str(landmarks)}) if params else None
    check_not_inputs([write], [bag, params, settings.landmarks if settings else landmarks])
    places = (
        load_landmarks(settings.landmarks, settings.datum, settings.motion)
        if settings
        else load_landmarks(landmarks, motion="spatial")
    )
    with Bag(bag) if bag else nullcontext() as source:
        if settings:
            proposal = Proposal(settings)
        elif source:
            proposal = propose(source, landmarks, places)
        else:
            raise click.UsageError("Give a bag, --params, or both.")
        inspection = inspect(proposal.settings, places, source)

    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    for line in (*_sensor_lines(proposal, inspection), "", *_finding_lines(inspection)):
        console.print(line if isinstance(line, Text) else plain(line))
    if write:
        write_outputs({write: _parameter_file(proposal, inspection, write.resolve().parent)}, "check")
        console.print(plain(f"Wrote {write}."))
    if inspection.has_errors:
        raise SystemExit(1)


def _sensor_lines(proposal: Proposal, inspection: Inspection) -> Iterator[str]:
    settings, counts = proposal.settings, {sensor.name: sensor for sensor in inspection.sensors}
    yield f"Sensors, over {inspection.duration:.1f} s:" if counts else "Sensors:"
    for sensor in settings.sensors:
        line = f"  {sensor.name}: {sensor.kind} on {sensor.topic}"
        if count := counts.get(sensor.name):
            line += f", {count.received} readings" + (f", {count.rate:.1f} a second" if count.rate else "")
            if count.dropped and not (sensor.traits.sees_landmarks and settings.lacks_landmarks):
                line += "; not fused: " + ", ".join(f"{number} ({why})" for why, number in count.dropped.items())
        yield line
        paths = [*((key, getattr(sensor, key)) for key in MAPPING_KEYS), *sensor.fields]
        if mapping := [f"{key}: {path}" for key, path in paths if path]:
            yield f"    {', '.join(mapping)}"
        if (ids := inspection.ids.get(sensor.name)) and sensor.landmark is None:
            yield f"    ids seen: {listed(sorted(ids, key=lambda name: (len(name), name)))}"
        yield from (f"    {remark}" for remark in proposal.remarks.get(sensor.name, ()))
    if settings.ground_truth:
        yield f"  ground truth on {settings.ground_truth}"
    yield from (f"  {line}" for line in proposal.unused)
    for each in proposal.prompts:
        yield f"{f'sensors.{each.sensor}.' if each.sensor else ''}{each.key}: {each.value}. {each.remark}"


def _finding_lines(inspection: Inspection) -> Iterator[Text | str]:
    findings = told(spell.entry() for spell in inspection.spells.values())
    yield from (finding_line(finding, finding.code, finding.when) for finding in findings)
    levels = [finding.level for finding in findings]
    yield f"{levels.count(ERROR)} error(s), {levels.count(WARNING)} warning(s)."


def _parameter_file(proposal: Proposal, inspection: Inspection, folder: Path) -> str:
    remarks = {name: list(lines) for name, lines in proposal.remarks.items()}
    remarks["bag"] = list(proposal.unused)
    for name, ids in inspection.ids.items():
        remarks.setdefault(name, []).append(f"Ids seen: {listed(sorted(ids)) or 'none'}.")
    for (source, code), spell in inspection.spells.items():
        cured = source in inspection.mounts and code in CURED_BY_A_MOUNT
        if spell.finding.level > OK and not cured and code != "no_landmarks":
            remarks.setdefault(source, []).append(f"{LEVELS[spell.finding.level]}: {spell.finding.message}")
    landmarks = proposal.settings.landmarks
    if landmarks and Path(landmarks).is_relative_to(folder):  # so that the two can move to the robot together
        landmarks = str(Path(landmarks).relative_to(folder))
    prompts = [*proposal.prompts, *_mounts(proposal.settings, inspection), *_datum(proposal.settings, inspection)]
    return commented_settings(replace(proposal.settings, landmarks=landmarks), remarks, prompts=prompts)


def _mounts(settings: Settings, inspection: Inspection) -> Iterator[Prompt]:
    """One that is not known stays commented out, so that the robot's own /tf_static can still give it."""
    fill = f"Fill in: its place on {settings.base_frame}, as x y z (m) and roll pitch yaw (rad)."
    for sensor in settings.sensors:
        spells = [spell for code in NO_MOUNT if (spell := inspection.spells.get((sensor.name, code)))]
        if mount := inspection.mounts.get(sensor.name):
            yield Prompt("mount", mount, f"{fill} Only the roll and pitch are known, from gravity.", sensor.name)
        elif not sensor.traits.commanded and any(spell.lasting for spell in spells):
            why = "The bag does not give it, so it is taken to be at the origin until this line is uncommented."
            yield Prompt("mount", (0.0,) * 6, f"{fill} {why}", sensor.name, example=True)


def _datum(settings: Settings, inspection: Inspection) -> Iterator[Prompt]:
    if settings.datum or (datum := inspection.datum) is None:
        return
    if any(each.ties_to_map and not each.traits.geodetic for each in settings.sensors):
        why = (
            "Fill in: the latitude, longitude and altitude of the origin of the landmarks' or the tag's frame, and the "
            "yaw of its x from east. The fixes do not agree with that frame until then. This is the bag's first fix."
        )
    else:
        why = "The map's origin is each run's first fix. Uncomment this, the bag's own, to keep it in one place."
    yield Prompt("datum", tuple(round(each or 0.0, 8) for each in datum), why, example=True)
