"""CSV as people and spreadsheets save it: its rows, and the numbers in its cells."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from kbf_localization.errors import InputError
from kbf_localization.io.files.text import shown
from kbf_localization.io.parameters.values import finite_number

DELIMITERS = ",;\t| "
MARKS = {".", ","}
NUMBER = re.compile(r"[-+−]?[.,]?\d[-+\d.,eE]*")
MAYBE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}([.,'\u2019\s]\d{3})+([.,]\d+)?")

Row = tuple[str, list[str]]  # where it stands in the file, and its cells


def splits(lines: Sequence[str], limit: int) -> Iterator[tuple[int, str, list[str]]]:
    """Each of the first lines by each delimiter, with its index. The one that makes sense tells the delimiter."""
    for index, line in enumerate(lines[:limit]):
        for delimiter in DELIMITERS:
            for _, cells in rows([line], 0, delimiter):
                yield index, delimiter, cells


def rows(lines: Sequence[str], start: int, delimiter: str) -> Iterator[Row]:
    """Those that are not empty, from the index `start` on."""
    reader = csv.reader(islice(lines, start, None), delimiter=delimiter, skipinitialspace=True)
    first = start + 1
    try:
        for row in reader:
            place, first = f"line {first}", start + reader.line_num + 1
            if any("\n" in cell and cell.partition("\n")[2].count(delimiter) > 1 for cell in row[1:]):
                raise InputError(f"{place}: opens a quote that takes in the next row. Close it, or remove it.")
            if any(cells := [cell.strip() for cell in row]):
                yield place, cells
    except csv.Error as error:
        raise InputError(f"is not CSV: {error}. Check its quotes, or save it again as CSV.") from None


def is_comment(cells: Sequence[str]) -> bool:
    """A spreadsheet's #N/A or #REF! is a faulty cell, and no comment."""
    return cells[0].startswith(("#", "//")) and not re.fullmatch(r"#(N/A|NV|[A-Z/0]+[!?])", cells[0])


def squashed(heading: str) -> str:
    """The letters and digits, which `Anchor ID`, `anchor_id` and `anchorId` have in common."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).lower())


def decimal_marks(cells: Iterable[str], default: str = "") -> set[str]:
    """The marks that are surely not for thousands in a number like 1,234. `default` holds if no cell shows any."""
    marks = {mark for cell in cells if not THOUSANDS.fullmatch(cell) for mark in MARKS if mark in cell}
    return set(default) if not marks else marks if len(marks) == 1 else set()


def number(cell: str, decimal: set[str]) -> float:
    if MAYBE_THOUSANDS.fullmatch(cell):
        if cell[-4] not in decimal:
            raise InputError(f"{cell} may be decimals or thousands. Use one decimal mark, and no other.")
    elif THOUSANDS.fullmatch(cell):
        raise InputError(f"{shown(cell)} is not a finite number as it stands. Remove the thousands separators.")
    return finite_number((cell.replace(",", ".") if NUMBER.fullmatch(cell) else cell).replace("−", "-"))
