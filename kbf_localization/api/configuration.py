"""A robot's settings and landmarks, from a parameter file or from a dict that says the same."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from kbf_localization.errors import InputError
from kbf_localization.io.files.landmarks import load_landmarks, parse_landmarks
from kbf_localization.io.files.text import located, parse_yaml, read_text, shown
from kbf_localization.io.parameters.load import MAX_MEGABYTES, parse_settings
from kbf_localization.io.parameters.ros_sections import MARKER, dotted, sections_of, values_for
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.settings.schema import Settings

Source = str | PathLike | Mapping[str, Any]


@dataclass
class Inline:
    """Landmarks in place of their file's name. Wrapped, since their ids are not parameters."""

    document: Any


def configure(source: Source, node: str | None, overrides: Mapping[str, Any]) -> tuple[Settings, Landmarks]:
    path = Path(source) if isinstance(source, str | PathLike) else None
    with located(path):
        document = _wrapped(parse_yaml(read_text(path, MAX_MEGABYTES)) if path else source)
        if not isinstance(document, dict):
            raise InputError(f"{shown(document)} is not parameters. Give a parameter file, or a dict with `sensors`.")
        document = {"/**": document} if MARKER in document else document
        in_sections = any(sections_of(document, ""))
        values = (
            values_for(document, node, overrides.get("filter", Settings.filter)) if in_sections else dotted(document)
        )
        values |= dotted(_wrapped(overrides))
    for name in [key.split(".")[1] for key in values if key.startswith("sensors.") and key.endswith(".kind")]:
        values.setdefault(f"sensors.{name}.topic", name)  # nothing subscribes, but diagnostics name it
    if not isinstance(values.get("landmarks"), Inline):
        settings = parse_settings(values, path)
        return settings, load_landmarks(settings.landmarks, settings.datum, settings.motion)
    inline = values.pop("landmarks")
    settings = parse_settings(values, path, landmarks="(inline)")
    with located("landmarks"):
        return settings, parse_landmarks(_as_yaml(inline.document), settings.datum, settings.motion)


def _wrapped(value: Any, key: str = "", parent: str = "") -> Any:
    if key == "landmarks" and parent != "sensors" and not isinstance(value, str | PathLike | None):
        return Inline(value)
    if isinstance(value, Mapping):
        return {str(name): _wrapped(member, name, key) for name, member in value.items()}
    return value.tolist() if hasattr(value, "tolist") else value


def _as_yaml(value: Any) -> Any:
    """Dicts, lists and text, as `parse_yaml` would give them."""
    if isinstance(value, Mapping):
        return {str(name): _as_yaml(member) for name, member in value.items()}
    if isinstance(value, list | tuple) or np.ndim(value):
        return [_as_yaml(member) for member in value]
    return None if value is None else str(value)
