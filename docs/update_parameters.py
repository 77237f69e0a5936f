"""Rewrites the reference tables in these pages from the fields of the settings: `make docs`."""

import re
from dataclasses import MISSING, Field
from pathlib import Path

from kbf_localization.io.files.atomic import write_file
from kbf_localization.io.parameters.load import TOP_FIELDS, fields_of
from kbf_localization.io.parameters.values import is_mapping, value_type
from kbf_localization.settings.keys import SENSOR_FIELDS, kinds_with
from kbf_localization.settings.targets import TargetSettings

PAGES = [Path(__file__).with_name(name) for name in ("parameters.md", "targets.md")]
TABLES = {"general": TOP_FIELDS, "sensor": SENSOR_FIELDS, "target": fields_of(TargetSettings)}
TYPES = {str: "text", float: "number", int: "whole number", bool: "true or false"}


def values(field: Field) -> str:
    about = field.metadata
    if is_mapping(field):
        return "mapping"
    member_type, is_list = value_type(field)
    text = ", ".join(f"`{choice}`" for choice in about.get("choices", ())) or TYPES[member_type]
    if "lengths" in about:
        text = f"{' or '.join(map(str, about['lengths']))} {text}s"
    elif is_list:
        text = f"list of {text}"
    if "range" in about:
        text += ", {:g} to {:g}".format(*about["range"])
    return f"{text} ({about['unit']})" if "unit" in about else text


def default(field: Field) -> str:
    if field.default is MISSING:
        return "required"
    if field.default in (None, ()):
        return ""
    value = list(field.default) if isinstance(field.default, tuple) else field.default
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def meaning(field: Field) -> str:
    about = field.metadata
    notes = [about["help"]]
    if field in SENSOR_FIELDS.values() and (kinds := kinds_with(field.name)):
        notes.append(f"For {' and '.join(kinds)} sensors.")
    if "excludes" in about:
        notes.append(f"Not with {' or '.join(f'`{name}`' for name in about['excludes'])}.")
    if about.get("live"):
        notes.append("Live.")
    return " ".join(notes)


def updated(page: str) -> str:
    for name, known in TABLES.items():
        rows = (
            f"| `{field.name}` | {values(field)} | {default(field)} | {meaning(field)} |\n" for field in known.values()
        )
        marker = f"<!-- {name} keys: written by `make docs` -->\n"
        if marker not in page:
            continue
        before, after = page.split(marker)
        table = "| Key | Values | Default | Meaning |\n|---|---|---|---|\n" + "".join(rows)
        page = before + marker + table + re.sub(r"\A(\|.*\n)*", "", after)
    return page


if __name__ == "__main__":
    for path in PAGES:
        write_file(path, updated(path.read_text(encoding="utf-8")))
