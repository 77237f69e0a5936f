"""A tuning as a commented parameter file."""

import textwrap
from collections.abc import Mapping
from typing import Any

import yaml

from kbf_localization.io.parameters.load import dump_settings
from kbf_localization.io.parameters.ros_sections import MARKER
from kbf_localization.report.console import plain
from kbf_localization.settings.keys import keys_of
from kbf_localization.tools.tune.tuner import Tuning

MARK = "# Written by kbf tune.\n"
WIDTH = 110


def parameter_file(tuning: Tuning, ros_values: Mapping[str, Any]) -> str:
    """Paths are absolute, so the file works from wherever it is written."""
    values = yaml.safe_load(dump_settings(tuning.settings))["/**"][MARKER]
    sensors = values.pop("sensors")
    lines = [
        _comment(f"Fitted to {tuning.fitted:.0f} s of one bag, without ground truth.", 0),
        _comment(clock_note(tuning), 0),
        f"/**:\n  {MARKER}:\n",
        *(_entry(key, value, 4) for key, value in (values | dict(ros_values)).items()),
        "    sensors:\n",
    ]
    for (name, keys), found in zip(sensors.items(), tuning.learned, strict=True):
        lines.append(_entry(name, None, 6).removesuffix(" null\n") + "\n")
        fitted = found.values | {"noise": found.noise, "calibration": found.calibration}
        for key, value in keys.items():
            if fitted.get(key):
                about = keys_of(keys["kind"])[key].metadata
                unit = f" ({about['unit']})" if about.get("unit") else ""
                lines.append(_comment(f"Fitted. {about['help'].partition('.')[0]}{unit}.", 8))
            lines.append(_entry(key, value, 8))
        if found.hidden:
            lines.append(_comment(f"The bag could not reveal: {', '.join(found.hidden)}.", 8))
    return MARK + "".join(lines)


def clock_note(tuning: Tuning) -> str:
    return (
        f"A bag shows only the differences between delays. The stamps of {tuning.reference} are taken as right, "
        "so the output is on its clock; --reference chooses another sensor."
    )


def _entry(key: str, value: Any, indent: int) -> str:
    style = None if isinstance(value, list) else False
    text = yaml.safe_dump({key: value}, default_flow_style=style, sort_keys=False, allow_unicode=True, width=WIDTH)
    return textwrap.indent(text, " " * indent)


def _comment(text: str, indent: int) -> str:
    lead = " " * indent + "# "
    return textwrap.fill(plain(text).plain, WIDTH, initial_indent=lead, subsequent_indent=lead) + "\n"
