"""MOTChallenge text: a row a box, of frame, id, left, top, width, height and score."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.errors import InputError
from kbf_localization.io.files.table import NUMBER, Row, decimal_marks, is_comment, number, rows, splits, squashed
from kbf_localization.io.files.text import located, read_text, shown

MAX_MEGABYTES = 200
MAX_FRAME = 10**9
COLUMNS = ("frame", "id", "left", "top", "width", "height", "score")
MAX_TITLE_LINES = 1000
BOX, PIXELS = "(?:b?box|bb)?", "(?:px|pixels?)?"
SIDES = (("x", "left", "right", "width"), ("y", "top", "bottom", "height"))
NO_SCORE = -1.0
ABSENT = 10**9  # a column that no row has
ADVICE = f"Give {', '.join(COLUMNS[:6])} and optionally score, in that order."


def load_detections(path: Path, full_score: float = 1.0) -> dict[int, Array]:
    """Each frame's left, top, right, bottom and, if the file has scores, score out of 1; in order of frame."""
    with located(path):
        table = _table(read_text(path, MAX_MEGABYTES).splitlines(keepends=True))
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
    """Rows of frame, left, top, width, height and score. Titles and a heading may come before the first."""
    above = []
    for start, delimiter, cells in splits(lines, MAX_TITLE_LINES):
        if sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > 3 and not is_comment(cells):
            break
        above.append((start, delimiter, cells))
    else:
        raise InputError(f"has no detections. {ADVICE}")
    columns, kinds = [0, 2, 3, 4, 5, 6], [("edge", "size")] * 2
    for index, mark, cells in above:
        names = [squashed(cell) for cell in cells if mark != " " or squashed(cell)]
        if mark == delimiter and sum(map(bool, names)) > 4 and sum(map(_is_heading, names)) > 1:
            with located(f"line {index + 1}"):
                columns, kinds = _columns(names)
    table = _plain_table(lines[start:], delimiter, columns)
    if table is None:
        table = _typed_table(
            [row for row in rows(lines, start, delimiter) if not is_comment(row[1])], delimiter, columns
        )
    for axis, (first, second) in enumerate(kinds, 1):
        if second == "end":
            table[:, axis + 2] -= table[:, axis]
        if first == "centre":
            table[:, axis] -= table[:, axis + 2] / 2
    return table


def _patterns(axis: str, low: str, high: str, size: str) -> list[dict[str, str]]:
    """For where a box is along one axis, and for how far it reaches. The earlier pattern wins."""
    middle = "(c|ctr|mid|middle|cent(er|re|roid))"
    place = {
        "edge": f".*{low}|{axis}(min|0|1|tl)|(min|tl|topleft){axis}",
        "centre": f"{axis}{middle}|{middle}{axis}",
        "plain": f"{axis}(pos|position|coord)?",
    }
    end = f"{axis}?{high}|{axis}(max|2|br)|(max|br|bottomright){axis}"
    return [place, {"size": f"{size}|{size[0]}", "end": end, "other size": f".*{size}"}]


def _find(names: list[str], patterns: dict[str, str]) -> tuple[int, str] | None:
    matches = (
        (at, kind)
        for kind, pattern in patterns.items()
        for at, name in enumerate(names)
        if re.fullmatch(f"{BOX}(?:{pattern}){PIXELS}", name)
    )
    return next(matches, None)


def _is_heading(name: str) -> bool:
    return (
        name.startswith("frame")
        or name == "id"
        or any(_find([name], each) for side in SIDES for each in _patterns(*side))
    )


def _columns(names: list[str]) -> tuple[list[int], list[tuple[str, str]]]:
    (x, width), (y, height) = (_patterns(*side) for side in SIDES)
    found = []
    wanted = {"frame": "frame(id|no|number|index|idx)?", "image": "(fr|im).*"}, x, y, width, height
    for column, patterns in zip((COLUMNS[0], *COLUMNS[2:6]), wanted, strict=True):
        if not (match := _find(names, patterns)):
            raise InputError(f"has no column for {column} among {shown(names)}. {ADVICE}")
        found.append(match)
    columns, (_, x_kind, y_kind, width_kind, height_kind) = map(list, zip(*found, strict=True))
    kinds = [(x_kind, width_kind), (y_kind, height_kind)]
    if ("centre", "end") in kinds:
        raise InputError(f"gives the centre of a box with no size. {ADVICE}")
    score = _find(names, {"score": ".*(conf|score|prob).*"})
    if not score and len(names) > 6 and 6 not in columns and not re.fullmatch("|.*id|class|cls|label", names[6]):
        raise InputError(f"the column {shown(names[6])} stands where score belongs. {ADVICE}")
    return [*columns, score[0] if score else len(names) if len(names) == 6 else ABSENT], kinds


def _plain_table(lines: list[str], delimiter: str, columns: list[int]) -> Array | None:
    """All at once, if the lines hold only numbers and none is at fault."""
    try:
        table = np.loadtxt(lines, delimiter=delimiter.strip(" ") or None, comments=None, ndmin=2)
        scores = table[:, columns[5]] if columns[5] < table.shape[1] else np.full(len(table), NO_SCORE)
        table = np.column_stack([table[:, columns[:5]], scores])
    except (ValueError, IndexError):
        return None
    return table if np.isfinite(table).all() and _is_frame(table[:, 0]).all() else None


def _typed_table(found: list[Row], delimiter: str, columns: list[int]) -> Array:
    every = [cells[at] for _, cells in found for at in columns if at < len(cells)]
    decimal = decimal_marks(every, "," if delimiter != "," and not any("." in cell for cell in every) else ".")
    table = []
    for place, cells in found:
        with located(place):
            if len(cells) <= max(columns[:5]):
                raise InputError(f"has {len(cells)} values. {ADVICE}")
            table.append([number(cells[at], decimal) if at < len(cells) else NO_SCORE for at in columns])
            if not _is_frame(table[-1][0]):
                raise InputError(f"{shown(cells[columns[0]])} is not a frame number. {ADVICE}")
    return np.array(table)


def _is_frame(number: Any) -> Any:
    return (number % 1 == 0) & (0 <= number) & (number <= MAX_FRAME)
