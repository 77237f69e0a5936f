"""A parameter file for people to read: the settings, with what was guessed or found beside each sensor."""

import textwrap
from collections.abc import Mapping, Sequence

import yaml

from kbf_localization.io.parameter_sections import MARKER
from kbf_localization.io.parameters import dump_settings
from kbf_localization.models.settings import Settings

HEADING = "Written by kbf {}. docs/parameters.md lists every key."
LANDMARKS = "landmarks.csv"


def commented_settings(settings: Settings, remarks: Mapping[str, Sequence[str]], command: str = "check") -> str:
    """`remarks` are by source. Without landmarks the ranges are commented out, if that leaves a sensor."""
    waiting = {sensor.name for sensor in settings.sensors if sensor.kind == "range" and settings.lacks_landmarks}
    values = yaml.safe_load(dump_settings(settings))["/**"][MARKER]
    sensors = values.pop("sensors")
    general = [remark for source in remarks if source not in sensors for remark in remarks[source]]
    text = comments([HEADING.format(command), *general], 0) + f"/**:\n  {MARKER}:\n"
    if waiting == sensors.keys():
        text += comments([f"Write {LANDMARKS} beside this file, with the columns id,x,y,z."], 4)
        values["landmarks"], waiting = LANDMARKS, set()
    elif waiting:
        text += comments([f"To fuse ranges, write {LANDMARKS} (id,x,y,z), and uncomment this key and the sensors."], 4)
        text += f"    # landmarks: {LANDMARKS}\n"
    text += (_indented(values, " " * 4) if values else "") + "    sensors:\n"
    for name, keys in sensors.items():
        text += comments(remarks.get(name, ()), 6) + _indented({name: keys}, " " * 6 + "# " * (name in waiting))
    return text


class _Dumper(yaml.SafeDumper):
    """A key a line, and lists on one line."""


_Dumper.add_representer(list, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True))


def _indented(values: Mapping[str, object], prefix: str) -> str:
    return textwrap.indent(yaml.dump(values, Dumper=_Dumper, sort_keys=False, width=1000, allow_unicode=True), prefix)


def comments(remarks: Sequence[str], indent: int) -> str:
    """Names from a bag must not end a comment."""
    printable = ("".join(letter if letter.isprintable() else "?" for letter in remark) for remark in remarks)
    return "".join(f"{' ' * indent}# {line}\n" for remark in printable for line in textwrap.wrap(remark, 116 - indent))
