"""Landmark files: CSV as people and spreadsheets save it, or YAML. Ids are text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kbf_localization.errors import InputError
from kbf_localization.io.files.headings import AXES, GEODETIC, STDDEV, heading, roles
from kbf_localization.io.files.positions import MAX_MEGABYTES, Entry, Record, csv_entries, entries
from kbf_localization.io.files.text import located, parse_yaml, read_text, shown
from kbf_localization.maps.geodetic import Datum, Earth, check_on_earth
from kbf_localization.maps.landmarks import Landmarks

MAX_COORDINATE = 1e8
LISTS = ("landmarks", "anchors", "beacons", "markers")
# What a spreadsheet would run as a formula, or rewrite as a number or a date; `#` and `//` would start a comment.
NEEDS_APOSTROPHE = re.compile(r"([-=+@'#]|//).*|(?i:total)|(?!(0|[1-9]\d{0,10})$)[\d.][-+\d.,:/%eE ]*", re.DOTALL)


def load_landmarks(path: Path | str | None, datum: Sequence[float] | None = None, motion: str = "planar") -> Landmarks:
    """Latitudes and longitudes are laid out about `datum` or, with none, about the first of them."""
    if path is None:
        return Landmarks()
    with located(path):
        text = read_text(Path(path), MAX_MEGABYTES)
        if Path(path).suffix.lower() in (".yaml", ".yml"):
            return parse_landmarks(parse_yaml(text), datum, motion)
        return _collect(csv_entries(text), datum, motion)


def parse_landmarks(document: Any, datum: Sequence[float] | None, motion: str) -> Landmarks:
    """From what `parse_yaml` gives."""
    return _collect(entries(list(_yaml_records(document, {}))), datum, motion)


def dump_landmarks(landmarks: Landmarks) -> str:
    """CSV that reads back the same. A leading apostrophe keeps an id as text in a spreadsheet."""
    axes = 2 if np.isnan(landmarks.positions[:, 2]).all() else 3
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    columns = dict(zip(AXES[:axes], landmarks.positions.T.tolist(), strict=False))
    if landmarks.stddevs.any():
        columns[STDDEV] = landmarks.stddevs.tolist()
    writer.writerow(["id", *columns])
    for name, *position in zip(landmarks.ids, *columns.values(), strict=True):
        writer.writerow([text_cell(name), *("" if math.isnan(value) else value for value in position)])
    return out.getvalue()


def text_cell(text: str) -> str:
    return f"'{text}" if NEEDS_APOSTROPHE.fullmatch(text) else text


def _collect(found: Iterable[Entry], datum: Sequence[float] | None, motion: str) -> Landmarks:
    earth = None
    places: dict[str, str] = {}
    positions, stddevs = [], []
    for place, name, axes, position, stddev in found:
        if axes[0] == GEODETIC[0]:
            with located(place):
                check_on_earth(*position[:2])
            earth = earth or Earth(datum)
            x, y, z = earth.to_map(position[0], position[1], position[2] if axes == GEODETIC else math.nan)
            position = [x, y, z if axes == GEODETIC else position[2]]
        if not (name := name.strip()):
            raise InputError(f"{place}: has no id. Give it the one that the sensor reports.")
        if name in places:
            raise InputError(f"{place}: the id {shown(name)} is already used by {places[name]}. Keep one of the two.")
        if any(abs(value) > MAX_COORDINATE for value in position):
            raise InputError(f"{place}: is over {MAX_COORDINATE:g} m from the origin. Give positions in metres.")
        if stddev < 0.0 or stddev > MAX_COORDINATE:
            raise InputError(f"{place}: {stddev:g} is not a stddev. Give it in metres, or leave it empty if exact.")
        places[name] = place
        stddevs.append(stddev)
        positions.append(position)
    if not places:
        raise InputError("lists no landmarks. Add an id, x and y for each, in rows that do not start with #.")
    origin, floor = earth.datum if earth else None, Datum(*datum).altitude if datum else None
    if motion == "planar" and floor is None and origin and origin.altitude is not None:
        raise InputError(
            "gives altitudes, but not that of the floor which the base drives on. Put it in "
            f"`datum: [{origin.latitude}, {origin.longitude}, ALTITUDE]`, or 0 if they are heights above it."
        )
    return Landmarks(tuple(places), np.array(positions), origin, np.array(stddevs))


def _yaml_records(document: Any, above: dict[str, str]) -> Iterator[Record]:
    """`above` has the plain values that stand beside the list, of which `units` holds for every entry."""
    document = document or []
    if not isinstance(document, dict | list):
        raise InputError("is not a list of landmarks. Write one a line, as in `A1: [0.0, 4.5, 2.0]`.")
    if isinstance(document, dict):
        plain = {key: value for key, value in document.items() if isinstance(value, str)}
        if (key := _list_key(document)) is not None:
            for other, value in document.items():
                stray = _is_position(value) and re.search(r"\d", other)  # an id that lost its indent
                if other != key and (stray or (other.lower() in LISTS and isinstance(value, dict | list))):
                    raise InputError(f"{shown(other)} stands beside {shown(key)}. Move it in there, or remove it.")
            yield from _yaml_records(document[key], above | plain)
            return
        notes = {key: value for key, value in plain.items() if key.lower() in ("unit", "units", "frame", "frame_id")}
        above, document = above | notes, {key: value for key, value in document.items() if key not in notes}
    unit = next((value for key, value in above.items() if heading(key).role == "unit"), "")
    beside = {key: value for key, value in above.items() if heading(key).role in (None, "mount", "z")}
    named = document.items() if isinstance(document, dict) else (("", entry) for entry in document)
    for number, (name, entry) in enumerate(named, 1):
        place = f"entry {number}" + (f" ({shown(name)})" if name else "")
        with located(place):
            values = _values(entry)
        if name and not any(heading(key).role == "id" and heading(key).rank < 2 for key in values):
            values["id"] = name
        if not roles([*values]) & {"z", "height", "mount", "altitude", "elevation"}:
            values = beside | values | ({"height beside the list": above["height"]} if "height" in above else {})
        yield Record(place, tuple(values), list(values.values()), unit)


def _list_key(document: dict[str, Any]) -> str | None:
    """The key that the landmarks stand under, if they do not stand here."""
    nested = [key for key, value in document.items() if not isinstance(value, str) and not _is_position(value)]
    known = [key for name in LISTS for key in nested if key.lower() == name]
    only = len(nested) == 1 and not any(map(_is_position, document.values()))
    return known[0] if known else nested[0] if only and document[nested[0]] else None


def _is_position(value: Any) -> bool:
    if isinstance(value, dict):
        given = roles([key for key, each in value.items() if isinstance(each, str)])
        return "position" in value or bool(given & {"x", "y", *GEODETIC[:2]})
    return isinstance(value, list) and bool(value) and not any(isinstance(each, dict | list) for each in value)


def _values(entry: Any) -> dict[str, str]:
    if isinstance(entry, list) and len(entry) in (2, 3):
        entry = dict(zip(AXES, entry, strict=False))
    if not isinstance(entry, dict):
        raise InputError(f"{shown(entry)} is not a position. Write [x, y], [x, y, z] or {{x: 1, y: 2}}.")
    if any(key.isdigit() and value is None for key, value in entry.items()):
        raise InputError("has a comma within a number. Use decimal points, and no thousands separators.")
    inner = _values(entry["position"]) if isinstance(entry.get("position"), dict | list) else {}
    return inner | {key: "" if value is None else str(value).strip() for key, value in entry.items()}
