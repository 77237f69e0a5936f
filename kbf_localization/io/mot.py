"""MOTChallenge text: a row a box, of frame, id, left, top, width, height and score."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from kbf_localization.errors import InputError
from kbf_localization.filters.arrays import Array
from kbf_localization.io.parameter_values import finite_number
from kbf_localization.io.text import located, read_text, shown

MAX_MEGABYTES = 200
MAX_FRAME = 10**9
COLUMNS = ("frame", "id", "left", "top", "width", "height", "score")
HEADINGS = (
    "fr|im",
    ".*id",
    ".*left|(bb.*)?x",
    ".*top|(bb.*)?y",
    ".*width|(bb.*)?w",
    ".*height|(bb.*)?h",
    ".*(conf|score)",
)
NO_SCORE = -1.0
NUMBER = re.compile(r"[-+]?[.,]?\d[-+\d.,eE]*")
ADVICE = f"Give {', '.join(COLUMNS[:6])} and optionally score, in that order."


def load_detections(path: Path, full_score: float = 1.0) -> dict[int, Array]:
    """Each frame's left, top, right, bottom and, if the file has scores, score out of 1; in order of frame."""
    with located(path):
        table = _table(read_text(path, MAX_MEGABYTES).splitlines())
        if (best := table[:, 5].max()) > full_score:
            raise InputError(
                f"has scores up to {best:g}, but they run from 0 to {full_score:g}. "
                f"Give the score of a certain detection, as in --full-score {max(100, math.ceil(best)):g}."
            )
    scored = (table[:, 5] != NO_SCORE).any()
    table[:, 5] /= full_score
    with np.errstate(over="ignore"):  # the tracker ignores such a box, and counts it
        table[:, 3:5] += table[:, 1:3]
    table = table[np.lexsort(table.T[::-1])]
    frames, starts = np.unique(table[:, 0].astype(int), return_index=True)
    boxes = table[:, 1:] if scored else table[:, 1:5]
    return dict(zip(frames.tolist(), np.split(np.ascontiguousarray(boxes), starts[1:]), strict=True))


def dump_tracks(frame: int, tracks: Array) -> str:
    """From the rows of a `Tracker` of corners."""
    cells = tracks[:, (6, 0, 1, 2, 3, 4)]
    cells[:, 3:5] -= cells[:, 1:3]
    return f"{frame},%d,%.7g,%.7g,%.7g,%.7g,%g,-1,-1,-1\n" * len(cells) % tuple(cells.ravel().tolist())


def _table(lines: list[str]) -> Array:
    """Rows of frame, left, top, width, height and score."""
    first, _ = next(_rows(lines), (0, None))
    if not first:
        raise InputError(f"has no detections. {ADVICE}")
    if (table := _plain_table(lines[first - 1 :])) is not None:
        return table
    rows = []
    for line, cells in _rows(lines):
        with located(f"line {line}"):
            rows.append(_detection(cells))
    return np.array(rows)


def _plain_table(lines: list[str]) -> Array | None:
    """All at once, if the lines hold only numbers and none is at fault."""
    try:
        table = np.loadtxt(lines, delimiter=_delimiter(lines[0]).strip(" ") or None, comments=None, ndmin=2)
        table = np.column_stack([table, np.full(len(table), NO_SCORE)])[:, (0, 2, 3, 4, 5, 6)]
    except (ValueError, IndexError):
        return None
    return table if np.isfinite(table).all() and _is_frame(table[:, 0]).all() else None


def _delimiter(line: str) -> str:
    return next((mark for mark in ";\t," if mark in line), " ")


def _rows(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Titles and a heading may come before the first row of numbers, and comments and empty rows anywhere."""
    started = False
    for number, line in enumerate(lines, 1):
        delimiter = _delimiter(line)
        try:
            cells = next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True), [])
        except csv.Error as error:
            raise InputError(f"line {number}: {error}. {ADVICE}") from None
        cells = [cell.strip() for cell in cells]
        if not any(cells) or (started and cells[0].startswith("#")):
            continue
        started = started or (sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > 3 and not cells[0].startswith("#"))
        if started:
            yield number, cells if delimiter == "," else [cell.replace(",", ".") for cell in cells]
        elif any("frame" in cell.lower() for cell in cells) and delimiter != " " and sum(map(bool, cells)) >= 6:
            _check_heading(number, cells)


def _check_heading(line: int, cells: list[str]) -> None:
    for cell, heading, column in zip(cells, HEADINGS, COLUMNS, strict=False):
        if not re.match(heading, cell.lower().lstrip("#< ")):
            raise InputError(f"line {line}: the column {shown(cell)} stands where {column} belongs. {ADVICE}")


def _detection(cells: list[str]) -> list[float]:
    if len(cells) < 6:
        raise InputError(f"has {len(cells)} values. {ADVICE}")
    frame, left, top, width, height, *score = map(finite_number, [cells[0], *cells[2:7]])
    if not _is_frame(frame):
        raise InputError(f"{shown(cells[0])} is not a frame number. {ADVICE}")
    return [frame, left, top, width, height, *(score or [NO_SCORE])]


def _is_frame(number: Any) -> Any:
    return (number % 1 == 0) & (0 <= number) & (number <= MAX_FRAME)
