"""Landmark files: CSV as people and spreadsheets save it, or YAML. Ids are text."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from kbf_localization.errors import InputError
from kbf_localization.io.parameter_values import finite_number
from kbf_localization.io.text import located, parse_yaml, read_text, shown
from kbf_localization.models.earth import Earth, check_on_earth
from kbf_localization.models.landmarks import Landmarks

MAX_MEGABYTES = 16
MAX_LANDMARKS = 100_000
MAX_COORDINATE = 1e8
MAX_TITLE_LINES = 50
AXES = ("x", "y", "z")
STDDEV = "stddev"
GEODETIC = ("latitude", "longitude", "altitude")
SHORT_NAMES = {"lat": "latitude", "lon": "longitude", "lng": "longitude", "alt": "altitude", "elev": "elevation"}
HEIGHTS = ("z", "height", "altitude", "elevation")
METRES = {"": 1.0, "m": 1.0, "cm": 0.01, "mm": 0.001}
HEADING = re.compile(
    r"[#\s]*(id|x|y|z|stddev|lat(?:itude)?|lon(?:gitude)?|lng|alt(?:itude)?|elev(?:ation)?|height)"
    r"(?:\s*[(\[](.*)[)\]]|[\s_/]+(m|cm|mm|ft|in|deg))?"
)
MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
# What a spreadsheet would run as a formula, or rewrite as a number or a date; `#` would start a comment.
NEEDS_APOSTROPHE = re.compile(r"[-=+@'#].*|(?i:total)|(?!(0|[1-9]\d{0,10})$)[\d.][-+\d.,:/%eE ]*", re.DOTALL)

Entry = tuple[str, Any, tuple[str, ...], list[float]]  # where it stands in the file, id, axes, position and stddev


def load_landmarks(path: Path | str | None, datum: Sequence[float] | None = None) -> Landmarks:
    """Latitudes and longitudes are laid out about `datum` or, with none, about the first of them."""
    if path is None:
        return Landmarks()
    with located(path):
        text = read_text(Path(path), MAX_MEGABYTES)
        read = _yaml_entries if Path(path).suffix.lower() in (".yaml", ".yml") else csv_entries
        return _collect(read(text), datum)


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


def _collect(entries: Iterable[Entry], datum: Sequence[float] | None) -> Landmarks:
    earth = None
    places: dict[str, str] = {}
    positions, stddevs = [], []
    for place, name, axes, (*position, stddev) in entries:
        if axes == GEODETIC:
            with located(place):
                check_on_earth(*position[:2])
            earth = earth or Earth(datum)
            position = list(earth.to_map(*position))
        if not isinstance(name, str) or not (name := name.strip()):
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
        _check_count(len(places))
    if not places:
        raise InputError("lists no landmarks. Add an id, x and y for each.")
    return Landmarks(tuple(places), np.array(positions), earth.datum if earth else None, np.array(stddevs))


def _check_count(count: int, things: str = "landmarks") -> None:
    if count > MAX_LANDMARKS:
        raise InputError(f"has more than the limit of {MAX_LANDMARKS:,} {things}. Split the file.")


def _axes(names: Iterable[str]) -> tuple[str, ...]:
    """x and y are used where both kinds are given."""
    names = set(names)
    return GEODETIC if "latitude" in names and not {"x", "y"} <= names else AXES


def _height(names: Collection[str], axes: tuple[str, ...]) -> str | None:
    """The name that stands for the third axis. That of the other kind of position does not, if both are given."""
    other = AXES if axes == GEODETIC else GEODETIC
    taken = other[2] if other[0] in names else None
    return next((name for name in (axes[2], *HEIGHTS) if name in names and name != taken), None)


def _position(place: str, values: dict[str, Any]) -> list[float]:
    position = [math.nan] * 3 + [0.0]
    for index, axis in enumerate((*_axes(values), STDDEV)):
        if values.get(axis):
            with located(f"{place}, {axis}"):
                position[index] = finite_number(values[axis])
        elif index < 2:
            raise InputError(f"{place}: has no {axis}. Fill it in, or remove it.")
    return position


def _yaml_entries(text: str) -> Iterator[Entry]:
    document = parse_yaml(text) or []
    if isinstance(document, dict):
        document = document.get("landmarks", document) or []
    if not isinstance(document, dict | list):
        raise InputError("is not a list of landmarks. Write one a line, as in `A1: [0.0, 4.5, 2.0]`.")
    named = document.items() if isinstance(document, dict) else ((None, entry) for entry in document)
    for number, (name, entry) in enumerate(named, 1):
        place = f"entry {number}" + (f" ({shown(name)})" if name else "")
        if isinstance(entry, list) and len(entry) in (2, 3):
            entry = dict(zip(AXES, entry, strict=False))
        if not isinstance(entry, dict):
            raise InputError(f"{place}: {shown(entry)} is not a position. Write [x, y], [x, y, z] or {{x: 1, y: 2}}.")
        values = {SHORT_NAMES.get(key.lower(), key.lower()): value for key, value in entry.items()}
        axes = _axes(values)
        values[axes[2]] = values.get(_height(values, axes) or "")
        yield place, name or values.get("id"), axes, _position(place, values)


def csv_entries(text: str, labels: Sequence[str] = ()) -> Iterator[Entry]:
    """With `labels`, rows need no id: the first of these columns that there is stands in for it."""
    lines = io.StringIO(text, newline=None)
    try:
        header_line, delimiter, header = _find_header(lines, () if labels else ("id",))
        columns, scales = _columns(header, prefer_geodetic=bool(labels))
        rows = list(islice(_rows(lines, header_line, delimiter, header), MAX_LANDMARKS + 1))
    except csv.Error as error:
        raise InputError(f"is not CSV: {error}. Check its quotes, or save it again as CSV UTF-8.") from None
    _check_count(len(rows), "rows" if labels else "landmarks")
    headings = [cell.lower() for cell in header]
    key = next((headings.index(name) for name in labels if name in headings), None) if labels else columns["id"]
    numbers = [{name: cells[column] for name, column in columns.items() if name != "id"} for _, cells in rows]
    doubtful = _doubtful_marks([cell for row in numbers for cell in row.values()], delimiter)
    for (place, cells), row in zip(rows, numbers, strict=True):
        name = "" if key is None else cells[key]
        if "total" in (name.lower(), cells[0].lower()):
            raise InputError(f"{place}: is a row of totals, not a position. Remove it.")
        for axis, cell in row.items():
            if MAYBE_THOUSANDS.fullmatch(cell) and cell[-4] in doubtful:
                raise InputError(f"{place}: {cell} may be decimals or thousands. Use one decimal mark, and no other.")
            if "." not in cell and cell.count(",") == 1:
                cell = cell.replace(",", ".")
            row[axis] = cell.replace("−", "-")
        position = [value * scale for value, scale in zip(_position(place, row), scales, strict=True)]
        yield place, name.removeprefix("'"), _axes(columns), position


def _find_header(lines: Iterator[str], keys: Sequence[str]) -> tuple[int, str, list[str]]:
    """The first line that names id, x and y also tells the delimiter."""
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), 1):
        for delimiter in ",;\t| ":
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
            names = {_name(match) for cell in cells if (match := HEADING.fullmatch(cell.lower()))}
            if {*keys, *_axes(names)[:2]} <= names:
                return number, delimiter, cells
    named, start = ", ".join([*keys, "x and y"]), "".join(f"{key}," for key in keys)
    raise InputError(f"has no header that names the columns {named}. Start it with `{start}x,y` or `{start}lat,lon`.")


def _name(heading: re.Match) -> str:
    return SHORT_NAMES.get(heading[1], heading[1])


def _columns(header: list[str], prefer_geodetic: bool) -> tuple[dict[str, int], list[float]]:
    columns, units = {}, {}
    names = {_name(match) for cell in header if (match := HEADING.fullmatch(cell.lower()))}
    axes = GEODETIC if prefer_geodetic and {*GEODETIC[:2]} <= names else _axes(names)
    renamed = {_height(names, axes): axes[2]}
    for index, cell in enumerate(header):
        if match := HEADING.fullmatch(cell.lower()):
            name, unit = renamed.get(_name(match), _name(match)), match[2] or match[3] or ""
            if name not in ("id", *axes, STDDEV):
                continue
            unit = "" if name in GEODETIC[:2] and unit in ("°", "deg", "degrees") else unit
            if name in columns:
                raise InputError(f"has two columns named {name}. Rename one.")
            if name != "id" and unit not in METRES:
                raise InputError(f"the column {shown(cell)} has an unknown unit. Use m, cm or mm.")
            columns[name], units[name] = index, unit
    return columns, [METRES[units.get(axis, "")] for axis in (*axes, STDDEV)]


def _rows(lines: Iterator[str], before: int, delimiter: str, header: list[str]) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        place, cells = f"line {before + reader.line_num}", [cell.strip() for cell in row]
        if not any(cells) or cells == header or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        if any(cells[len(header) :]):
            raise InputError(f"{place}: has more cells than the header. Use decimal points, or quote the cells.")
        yield place, cells + [""] * (len(header) - len(cells))


def _doubtful_marks(cells: list[str], delimiter: str) -> set[str]:
    """The marks that, in a number like 1,234, this file may be using for thousands."""
    cells = [cell for cell in cells if not ("." in cell and "," in cell)]  # refused in their own right
    certain = {mark for cell in cells if not MAYBE_THOUSANDS.fullmatch(cell) for mark in ".," if mark in cell}
    used = {mark for cell in cells for mark in ".," if mark in cell}
    if not certain and used == {","} and delimiter == ";":
        certain = {","}
    decimal = certain or {"."}
    return {".", ","} - decimal if len(decimal) == 1 else decimal
