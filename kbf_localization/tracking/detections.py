"""One frame's detections: checked, as centres and sizes, with duplicates merged."""

import cython
import numpy as np
from cython.cimports.libc.math import fabs
from numpy import ndarray
from numpy.typing import ArrayLike

from kbf_localization.core.arrays import Arena, Doubles
from kbf_localization.errors import InputError
from kbf_localization.tracking.settings import UNSCORED, TrackerSettings

if not cython.compiled:
    CAPACITY = 2000
    STRIDE = 4

LAYOUTS = {"corners": "left, top, right, bottom", "centres": "x, y, width, height", "points": "x, y, z"}
FLOAT = np.dtype(float)
LARGEST = 1e9
SMALLEST = 1e-9


class Detections(Arena):
    """`source` is the row that each came from. `invalid` counts the rows so far that were no box or point."""

    def __init__(self, layout: str, settings: TrackerSettings) -> None:
        super().__init__()
        if layout not in LAYOUTS:
            raise InputError(f"the layout {layout!r} is not one of {', '.join(LAYOUTS)}.")
        self.boxes, self.corners = layout != "points", layout == "corners"
        self.axes = 4 if self.boxes else 3
        self.count = self.invalid = 0
        self.min_score = settings.min_score
        self.merge_overlap, self.merge_distance = settings.merge_overlap, settings.merge_distance
        self.values, self.source = self.new_doubles(CAPACITY * STRIDE), self.new_indices(CAPACITY)
        self.score, self.label = self.new_doubles(CAPACITY), self.new_doubles(CAPACITY)
        self.x, self.reach = self.new_doubles(CAPACITY), self.new_doubles(CAPACITY)
        self.weight = self.new_doubles(CAPACITY)

    def load(self, rows: ArrayLike) -> None:
        table = rows if isinstance(rows, ndarray) and rows.dtype is FLOAT else np.asarray(rows, FLOAT)
        data, shape = table.tobytes(), table.shape
        self.count = 0
        if not data:
            return
        count, width = shape if len(shape) == 2 else (0, 0)
        if not self.axes <= width <= self.axes + 2:
            raise InputError(f"detections of shape {shape}: give rows of {self.axes} coordinates[, score[, class]].")
        if count > CAPACITY:
            raise InputError(
                f"{count} detections are over the limit of {CAPACITY} a frame. Raise the detector's threshold."
            )
        raw = data
        numbers = cython.cast(cython.p_double, raw)
        for row in range(count):
            if not self.read(cython.address(numbers[row * width]), width):
                self.invalid += 1
            elif self.score[self.count] >= self.min_score:
                self.keep(row)

    def at(self, index: int) -> Doubles:
        return cython.address(self.values[index * STRIDE])

    def read(self, row: Doubles, width: int) -> bool:
        """Put a row after the last detection, and say whether it is valid."""
        for k in range(width):
            if not fabs(row[k]) < LARGEST:
                return False
        new = self.at(self.count)
        for k in range(self.axes):
            new[k] = row[k]
        if self.corners:
            for k in range(2):
                new[k], new[k + 2] = 0.5 * (row[k] + row[k + 2]), row[k + 2] - row[k]
        self.score[self.count] = row[self.axes] if width > self.axes else UNSCORED
        self.label[self.count] = row[self.axes + 1] if width > self.axes + 1 else 0.0
        return not self.boxes or min(new[2], new[3]) > SMALLEST

    def keep(self, source: int) -> None:
        new = self.at(self.count)
        self.source[self.count] = source
        self.weight[self.count] = max(self.score[self.count], SMALLEST)
        x, reach = new[0], 0.5 * (new[2] if self.boxes else self.merge_distance)
        for kept in range(self.count):
            if fabs(self.x[kept] - x) < self.reach[kept] + reach and self.same(self.at(kept), new):
                self.merge(kept, self.count)
                return
        self.x[self.count], self.reach[self.count] = x, reach
        self.count += 1

    def same(self, a: Doubles, b: Doubles) -> bool:
        if not self.boxes:
            return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2 < self.merge_distance**2
        both = shared_length(a, b, 0) * shared_length(a, b, 1)
        return both > self.merge_overlap * (a[2] * a[3] + b[2] * b[3] - both)

    def merge(self, kept: int, new: int) -> None:
        """The mean by score, under the name of the surer of the two."""
        self.weight[kept] += self.weight[new]
        mean, share = self.at(kept), self.weight[new] / self.weight[kept]
        for k in range(self.axes):
            mean[k] += share * (self.at(new)[k] - mean[k])
        self.x[kept] = mean[0]
        if self.score[new] > self.score[kept]:
            self.score[kept], self.label[kept], self.source[kept] = self.score[new], self.label[new], self.source[new]

    def to_layout(self, values: Doubles) -> None:
        """Turn a centre and size, or their rates, into the input's coordinates."""
        if self.corners:
            for k in range(2):
                values[k], values[k + 2] = values[k] - 0.5 * values[k + 2], values[k] + 0.5 * values[k + 2]


def shared_length(a: Doubles, b: Doubles, axis: int) -> float:
    length = 0.5 * (a[axis + 2] + b[axis + 2]) - fabs(a[axis] - b[axis])
    return max(0.0, min(length, a[axis + 2], b[axis + 2]))
