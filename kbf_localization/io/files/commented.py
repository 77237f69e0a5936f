"""A parameter file for people to read: the settings, with what was guessed or found beside each sensor."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import yaml

from kbf_localization.io.parameters.load import dump_settings
from kbf_localization.io.parameters.ros_sections import MARKER
from kbf_localization.settings.schema import Settings

HEADING = "Written by kbf {}. docs/parameters.md lists every key."
LANDMARKS = "landmarks.csv"


class Prompt(NamedTuple):
    """A key of a sensor, or a general one, with a remark right above it. An `example` is commented out."""

    key: str
    value: Any
    remark: str
    sensor: str | None = None
    example: bool = False


def commented_settings(
    settings: Settings, remarks: Mapping[str, Sequence[str]], command: str = "check", prompts: Sequence[Prompt] = ()
) -> str:
    """`remarks` are by source. Without landmarks the ranges are commented out, if that leaves more than IMUs."""
    waiting = {sensor.name for sensor in settings.sensors if sensor.traits.sees_landmarks and settings.lacks_landmarks}
    values = yaml.safe_load(dump_settings(settings))["/**"][MARKER]
    sensors = values.pop("sensors")
    for prompt in prompts:
        (sensors[prompt.sensor] if prompt.sensor else values).pop(prompt.key, None)
    general = [remark for source in remarks if source not in sensors for remark in remarks[source]]
    text = comments([HEADING.format(command), *general], 0) + f"/**:\n  {MARKER}:\n"
    if waiting and all(each.traits.sees_landmarks or each.traits.inertial for each in settings.sensors):
        text += comments([f"Write {LANDMARKS} beside this file, with the columns id,x,y,z."], 4)
        values["landmarks"], waiting = LANDMARKS, set()
    elif waiting:
        text += comments([f"To fuse ranges, write {LANDMARKS} (id,x,y,z), and uncomment this key and the sensors."], 4)
        text += f"    # landmarks: {LANDMARKS}\n"
    text += (_indented(values, " " * 4) if values else "") + _prompted(prompts, None, " " * 4) + "    sensors:\n"
    for name, keys in sensors.items():
        prefix = " " * 6 + "# " * (name in waiting)
        text += comments(remarks.get(name, ()), 6) + _indented({name: keys}, prefix)
        text += _prompted(prompts, name, prefix + "  ")
    return text


def _prompted(prompts: Sequence[Prompt], sensor: str | None, prefix: str) -> str:
    return "".join(
        textwrap.indent(textwrap.dedent(comments([each.remark], len(prefix))), prefix)
        + _indented({each.key: each.value}, prefix + "# " * each.example)
        for each in prompts
        if each.sensor == sensor
    )


class _Dumper(yaml.SafeDumper):
    """A key a line, and lists on one line."""


for _kind in (list, tuple):
    _Dumper.add_representer(
        _kind, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True)
    )


def _indented(values: Mapping[str, object], prefix: str) -> str:
    return textwrap.indent(yaml.dump(values, Dumper=_Dumper, sort_keys=False, width=1000, allow_unicode=True), prefix)


def comments(remarks: Sequence[str], indent: int) -> str:
    """Names from a bag must not end a comment."""
    printable = ("".join(letter if letter.isprintable() else "?" for letter in remark) for remark in remarks)
    return "".join(f"{' ' * indent}# {line}\n" for remark in printable for line in textwrap.wrap(remark, 116 - indent))
