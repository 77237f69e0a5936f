"""MOTChallenge text: a row a box, of frame, id, left, top, width, height and score."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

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


def load_detections(path: Path) -> dict[int, Array]:
    """Each frame's left, top, right, bottom and, if the file has scores, score; in order of frame."""
    frames: dict[int, list[list[float]]] = {}
    with located(path):
        for line, cells in _rows(read_text(path, MAX_MEGABYTES)):
            with located(f"line {line}"):
                frame, box = _detection(cells)
            frames.setdefault(frame, []).append(box)
        if not frames:
            raise InputError(f"has no detections. {ADVICE}")
    scored = any(box[4] != NO_SCORE for boxes in frames.values() for box in boxes)
    return {frame: np.array(sorted(frames[frame]))[:, : 4 + scored] for frame in sorted(frames)}


def dump_tracks(frame: int, tracks: Array) -> str:
    """From the rows of a `Tracker` of corners."""
    return "".join(
        f"{frame},{name:.0f},{left:.7g},{top:.7g},{right - left:.7g},{bottom - top:.7g},{score:g},-1,-1,-1\n"
        for left, top, right, bottom, score, _, name, *_ in tracks.tolist()
    )


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Titles and a heading may come before the first row of numbers, and comments and empty rows anywhere."""
    started = False
    for number, line in enumerate(text.splitlines(), 1):
        delimiter = next((mark for mark in ";\t," if mark in line), " ")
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


def _detection(cells: list[str]) -> tuple[int, list[float]]:
    if len(cells) < 6:
        raise InputError(f"has {len(cells)} values. {ADVICE}")
    frame, left, top, width, height, *score = map(finite_number, [cells[0], *cells[2:7]])
    if not frame.is_integer() or not 0 <= frame <= MAX_FRAME:
        raise InputError(f"{shown(cells[0])} is not a frame number. {ADVICE}")
    return int(frame), [left, top, left + width, top + height, *(score or [NO_SCORE])]
