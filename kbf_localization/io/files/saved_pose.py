"""The file that `save_pose` names. Later releases must read version 1, and keys that are not known are skipped."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from kbf_localization.core.arrays import Array
from kbf_localization.errors import InputError
from kbf_localization.estimator.saved_state import Calibration, SavedState
from kbf_localization.io.files.atomic import write_file
from kbf_localization.io.files.text import located, parse_yaml, read_text, shown
from kbf_localization.io.parameters.values import finite_number
from kbf_localization.maps.geodetic import Datum, check_on_earth

FORMAT, VERSION = "kbf_localization saved pose", 1
HEADING = "# The pose is x, y, yaw in m and rad. Each term is a mean and a standard deviation.\n"
MAX_MEGABYTES = 20
LARGEST = 1e12


def save(path: Path, kept: SavedState) -> None:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "frame": kept.frame,
        "pose": kept.pose.tolist(),
        "covariance": kept.covariance.tolist(),
        "sensors": {
            name: {"kind": sensor.kind, "terms": {term: list(map(float, pair)) for term, pair in sensor.terms.items()}}
            for name, sensor in kept.sensors.items()
        },
    }
    if kept.datum:
        document["datum"] = {key: value for key, value in kept.datum._asdict().items() if value is not None}
    write_file(path, HEADING + yaml.safe_dump(document, sort_keys=False, default_flow_style=None, allow_unicode=True))


def load(path: Path) -> SavedState | None:
    """None if there is no file yet, or an empty one."""
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a folder that may not be entered)
        return None
    with located(path):
        if not path.is_file():
            raise InputError("is not a regular file.")
        text = read_text(path, MAX_MEGABYTES)
        if not text:
            return None
        document = parse_yaml(text)
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise InputError(f"is not a saved pose: it lacks the line `format: {FORMAT}`.")
        if document.get("version") != str(VERSION):
            raise InputError(f"has version {shown(document.get('version'))}, and this release reads {VERSION}.")
        return _keepsake(document)


def _keepsake(document: dict[str, Any]) -> SavedState:
    covariance = _numbers(document, "covariance", (3, 3))
    if not np.allclose(covariance, covariance.T) or np.linalg.eigvalsh(covariance).min() < -1e-9:
        raise InputError("`covariance` is not symmetric, or has a negative variance.")
    sensors = {}
    for name in _entry(document, "sensors", dict):
        sensor = _entry(document["sensors"], name, dict)
        terms = _entry(sensor, "terms", dict)
        pairs = {term: tuple(_numbers(terms, term, (2,)).tolist()) for term in terms}
        if any(term.endswith("_scale") and mean == 0.0 for term, (mean, _) in pairs.items()):
            raise InputError(f"{shown(name)} has a scale of zero.")
        sensors[name] = Calibration(_entry(sensor, "kind", str), pairs)
    datum = _datum(_entry(document, "datum", dict)) if "datum" in document else None
    return SavedState(_entry(document, "frame", str), _numbers(document, "pose", (3,)), covariance, sensors, datum)


def _datum(entries: dict[str, Any]) -> Datum:
    with located("datum"):
        keys = [key for key in Datum._fields if key in entries or key not in Datum._field_defaults]
        datum = Datum(**{key: finite_number(entries.get(key)) for key in keys})
        check_on_earth(datum.latitude, datum.longitude)
    return datum


def _entry(owner: dict[str, Any], key: str, wanted: type) -> Any:
    if not isinstance(owner.get(key), wanted):
        raise InputError(f"{shown(key)} is missing or damaged.")
    return owner[key]


def _numbers(owner: dict[str, Any], key: str, shape: tuple[int, ...]) -> Array:
    words = np.array(_entry(owner, key, list), dtype=object)
    with located(key):
        numbers = np.array([finite_number(word) for word in words.ravel()])
        if words.shape != shape or np.abs(numbers).max() > LARGEST:
            raise InputError(f"takes {' × '.join(map(str, shape))} numbers below {LARGEST:g}.")
    return numbers.reshape(shape)
