"""Positions from the rows of a CSV file or the entries of a YAML file. What could be misread is refused."""

import io
import logging
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from kbf_localization.errors import InputError
from kbf_localization.io.files import table
from kbf_localization.io.files.headings import DEGREE, GEODETIC, STDDEV, UNIT, Columns, columns, heading, metres, roles
from kbf_localization.io.files.text import located, shown

MAX_MEGABYTES = 16
MAX_ROWS = 100_000
MAX_TITLE_LINES = 50
NUMBERED = re.compile(r"#(\d+|[0-9a-fA-F]{6})")  # an id such as #1, or a colour
QUANTITY = re.compile(rf"{table.NUMBER.pattern}\s*{UNIT}?")
NO_HEIGHT = re.compile(
    "yaw|pitch|roll|theta|heading|bearing|angle|orientation|q[wxyz]|floor|level|room|zone|group|type|class|channel|"
    "port|serial|rssi|battery|size|width|radius|bias|delay|version|resolution|date|time|timestamp|index|row|no|nr|"
    "number|.*id|notes?|comments?|remarks?"
)
SITE_DEGREES = 0.05  # a site spans less than this, and no map is this small in metres


class Entry(NamedTuple):
    place: str  # where it stands in the file
    name: str
    axes: tuple[str, ...]
    position: list[float]
    stddev: float = 0.0


class Record(NamedTuple):
    place: str
    header: tuple[str, ...]
    cells: list[str]
    unit: str = ""  # of the lengths whose heading gives none

    def cell(self, index: int | None) -> str:
        return "" if index is None else self.cells[index]


def plain_name(name: str) -> str:
    """Names that look the same are the same, whether from macOS or pasted from a web page."""
    return unicodedata.normalize("NFC", name).replace("\N{NO-BREAK SPACE}", " ")


def csv_entries(text: str, labels: Sequence[str] = ()) -> list[Entry]:
    """With `labels`, rows need no id: the first of these columns that there is stands in for it."""
    lines = list(io.StringIO(text, newline=None))
    start, delimiter, header = _find_header(lines, () if labels else ("id",))
    rows = list(islice(table.rows(lines, start + 1, delimiter), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise InputError(
            f"has more than the limit of {MAX_ROWS:,} {'rows' if labels else 'landmarks'}. Split the file."
        )
    kept = [row for row in rows if not table.is_comment(row[1]) and row[1] != header]
    rows = kept or [row for row in rows if NUMBERED.fullmatch(row[1][0])]
    if rows and all(re.fullmatch(rf"[(\[]?({UNIT}|-?)[)\]]?", cell) for cell in rows[0][1]):
        units = [cell.strip("()[]-") for cell in rows.pop(0)[1]] + [""] * len(header)
        header = [
            f"{name} ({unit})" if unit and unit != heading(name).unit else name
            for name, unit in zip(header, units, strict=False)
        ]
    titles = "".join(lines[:start]).lower()
    stated = re.search(rf"\bunits?\W+(?:in )?({UNIT})\b", titles)
    records, key = [], columns(tuple(header), bool(labels)).id or 0
    for place, cells in rows:
        if any(cells[len(header) :]):
            raise InputError(f"{place}: has more cells than the header. Use decimal points, or quote the cells.")
        cells = (cells + [""] * len(header))[: len(header)]
        if "total" in (cells[0].lower(), cells[key].lower()):
            raise InputError(f"{place}: is a row of totals, not a position. Remove it.")
        records.append(Record(place, tuple(header), cells, stated[1] if stated else ""))
    mentioned = re.search(r"(?:\bin |[(\[])([cm]m|centimet|millimet)", titles)
    found = entries(records, delimiter, labels, other_unit=bool(mentioned))
    return [entry._replace(name=entry.name.removeprefix("'")) for entry in found]


def _find_header(lines: list[str], keys: Sequence[str]) -> tuple[int, str, list[str]]:
    """A title or a comment can have the words of a header, so it is taken only if there is no other."""
    found = []
    for index, delimiter, cells in table.splits(lines, MAX_TITLE_LINES):
        rank = (delimiter == " ", table.is_comment(cells), not {*keys} <= {*map(table.squashed, cells)})
        if delimiter == " ":
            cells = re.findall(r"[^\s#]+(?: [(\[].*?[)\]])?", " ".join(cells))
        if {*keys} <= (named := roles(cells)) and ({"x", "y"} <= named or {*GEODETIC[:2]} <= named):
            found.append((rank, index, delimiter, cells))
    if not found:
        names, start = ", ".join([*keys, "x and y"]), "".join(f"{key}," for key in keys)
        raise InputError(
            f"has no header that names the columns {names}. Start it with `{start}x,y` or `{start}lat,lon`."
        )
    return min(found)[1:]


def entries(
    records: list[Record], delimiter: str = ",", labels: Sequence[str] = (), other_unit: bool = False
) -> list[Entry]:
    """Landmarks or, with `labels`, detections. `other_unit` is whether the file speaks of cm or mm elsewhere."""
    layouts = [columns(record.header, bool(labels)) for record in records]
    scales = [list(_scales(record, layout)) for record, layout in zip(records, layouts, strict=True)]
    cells = [[record.cell(at) for at in layout.numbers] for record, layout in zip(records, layouts, strict=True)]
    scaled = [pair for row in zip(cells, scales, strict=True) for pair in zip(*row, strict=True)]
    every, small = [cell for cell, _ in scaled], [cell for cell, scale in scaled if (scale or 1.0) < 1.0]
    usual = "," if delimiter == ";" and not any("." in cell for cell in every) else "."
    marks = table.decimal_marks(every, usual), table.decimal_marks(small)  # in mm, 1.234 is as likely to be thousands
    found = []
    for record, layout, row, units in zip(records, layouts, cells, scales, strict=True):
        values = [math.nan, math.nan, math.nan, 0.0]
        for index, (axis, cell, scale) in enumerate(zip((*layout.axes, STDDEV), row, units, strict=True)):
            if not cell and index < 2:
                raise InputError(f"{record.place}: has no {axis}. Fill it in, or remove it.")
            if cell:
                with located(f"{record.place}, {axis}"):
                    values[index] = table.number(cell, marks[(scale or 1.0) < 1.0]) * (scale or 1.0)
                    if not scale and (small or other_unit) and abs(values[index]) >= 10.0:
                        raise InputError(f"{cell} has no unit, in a file with cm or mm. Name it, as in `{axis} (mm)`.")
        names = [name.lower() for name in record.header]
        key = next((names.index(name) for name in labels if name in names), None) if labels else layout.id
        name = plain_name(record.cell(key))
        found.append(Entry(record.place, name, layout.axes, values[:3], values[3]))
    if found and all(entry.axes[0] == "x" for entry in found) and not any(units[0] for units in scales):
        points = np.array([entry.position for entry in found])
        if _like_degrees(points, cells, records[0].header):
            if not labels and {*GEODETIC[:2]} <= roles(records[0].header):
                return entries([_without_x(record) for record in records], delimiter)
            raise InputError(
                f"x and y look like longitude and latitude, such as {cells[0][0]} and {cells[0][1]}. "
                "Name them `lon` and `lat`, or `x (m)` and `y (m)` if they are metres."
            )
        if not labels and _like_millimetres(points, cells):
            raise InputError(
                f"has whole numbers up to {np.nanmax(np.abs(points)):g} with no unit, which look like mm or cm. "
                "Add the line `units: mm` at the top, or `units: cm`, or `units: m`."
            )
    _check_unread(records, layouts, strict=not labels)
    return found


def _scales(record: Record, layout: Columns) -> Iterator[float | None]:
    """Of each number, to metres or degrees. None where no unit is given."""
    for axis, at in zip((*layout.axes, STDDEV), layout.numbers, strict=True):
        own = "" if at is None else heading(record.header[at]).unit
        shared = record.cell(layout.unit) or record.unit
        unit = own or ("" if layout.axes[0] != "x" and re.fullmatch(DEGREE, shared) else shared)
        if at is None or (axis in GEODETIC[:2] and re.fullmatch(f"{DEGREE}?", own)):
            yield 1.0
        elif axis in ("x", "y") and re.fullmatch(DEGREE, unit):
            raise InputError("has x and y in degrees. Name the longitude `lon` and the latitude `lat`.")
        elif unit:
            with located(f"the column {shown(record.header[at])}"):
                scale = metres(unit)
            yield scale
        else:
            yield None


def _without_x(record: Record) -> Record:
    kept = [at for at, name in enumerate(record.header) if heading(name).role not in ("x", "y")]
    return record._replace(header=tuple(record.header[at] for at in kept), cells=[record.cells[at] for at in kept])


def _like_degrees(points: np.ndarray, cells: list[list[str]], header: tuple[str, ...]) -> bool:
    """One point has no span to judge by, which leaves the capitals and the decimals of a GIS export."""
    decimals = max(len(re.sub(r"^[^.,]*.?", "", cell)) for row in cells for cell in row[:2])
    reach, span = np.abs(points[:, :2]).max(axis=0), np.ptp(points[:, :2], axis=0).max()
    close = span < SITE_DEGREES and decimals >= 3 if span else "X" in header and decimals >= 6
    return bool(close and 1.0 < reach.max() <= 180.0 and reach.min() <= 90.0)


def _like_millimetres(points: np.ndarray, cells: list[list[str]]) -> bool:
    """Landmarks a kilometre apart, or a hundred metres both apart and up."""
    spacing = np.ptp(points[:, :2], axis=0).max() / math.sqrt(len(points))
    whole = np.mean([table.MARKS.isdisjoint(cell) for row in cells for cell in row[:2]]) > 0.5
    return bool(whole and spacing >= (100.0 if (np.abs(points[:, 2]) >= 100.0).any() else 1000.0))


def _check_unread(records: list[Record], layouts: list[Columns], strict: bool) -> None:
    """Without heights, numbers that are not read may be the heights. An empty `z` says that there are none."""
    pairs = list(zip(records, layouts, strict=True))
    with_heights = {record.header for record, layout in pairs if record.cell(layout.numbers[2])}
    unread: dict[str, None] = {}
    for record, layout in pairs:
        if record.header in with_heights:
            continue
        declared = layout.numbers[2] is not None and heading(record.header[layout.numbers[2]]).role in layout.axes
        for at, (name, cell) in enumerate(zip(record.header, record.cells, strict=True)):
            role = heading(name).role
            if at in (*layout.numbers, layout.id) or not QUANTITY.fullmatch(cell):
                continue
            if role in ("height", "mount") or not (declared or role in ("id", "x", "y", *GEODETIC[:2])):
                word = table.squashed(re.split(r"[(\[]|_deg|_rad", name)[0])
                harmless = role in ("z", "altitude") or NO_HEIGHT.fullmatch(word) or not (at or word)
                if strict and not harmless:
                    raise InputError(
                        f"{record.place}: there is no z, and {shown(name)} has a number, {cell}, that may be the "
                        "height. If it is, name it `z`. If not, remove it, or rename it and add an empty `z`."
                    )
                unread[shown(name)] = None
    if unread:
        logging.getLogger(__name__).warning("The positions have no z, and %s is not read as one.", " or ".join(unread))
