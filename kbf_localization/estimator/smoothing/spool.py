"""A whole run's measurements or estimates, kept on disk so that memory need not hold them."""

import tempfile
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import cython
import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.errors import InputError
from kbf_localization.records.estimate import Estimate
from kbf_localization.records.measurement import Measurement

if not cython.compiled:
    from kbf_localization.core.arrays import doubles, indices
    from kbf_localization.records.measurement import ENTRIES

BUFFER = 1 << 15  # bytes; sorting by stamp moves a measurement only a little way, so most reads stay within it


def no_room(error: OSError) -> InputError:
    cure = "Free some space there, or set TMPDIR to another folder."
    return InputError(f"the run cannot be kept in {tempfile.gettempdir()}: {error.strerror}. {cure}")


class Spool:
    """A list of one `kind`, Measurement or Estimate, in a nameless temporary file. Each item read is a new object."""

    length: int
    position: int
    array_bytes: int
    file: Any
    arrays: Any

    def __init__(self, kind: Any) -> None:
        self.kind, self.snapshot = kind, Snapshot()
        self.texts: dict[str | None, int] = {}
        self.by_number: list[str | None] = []
        self.save_or_restore(kind.__new__(kind))
        self.row = self.snapshot.array[: self.snapshot.length].data
        self.file = self.new_file()
        self.read, self.write = self.file.readinto, self.file.write

    def new_file(self) -> Any:
        file: Any = tempfile.TemporaryFile(buffering=BUFFER)
        weakref.finalize(self, lambda file: file.raw.close(), file)  # unflushed, since the disk may be full
        return file

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(self.length))

    def __getitem__(self, index: int) -> Any:
        if not 0 <= index < self.length:
            raise IndexError(index)
        self.transfer(self.read, index)
        item = self.kind.__new__(self.kind)
        self.snapshot.play()
        self.save_or_restore(item)
        return item

    def append(self, item: Any) -> None:
        self.snapshot.record()
        self.save_or_restore(item)
        self.transfer(self.write, self.length)
        self.length += 1

    def transfer(self, move: Callable[[memoryview], int], index: int) -> None:
        try:
            if index != self.position:
                self.file.seek(index * self.row.nbytes)
            move(self.row)
        except OSError as error:
            raise no_room(error) from None
        self.position = index + 1

    def save_or_restore(self, item: Any) -> None:
        if self.kind is Measurement:
            self.remember_measurement(item)
        else:
            self.remember_estimate(item)

    def remember_measurement(self, m: Measurement) -> None:
        snapshot = self.snapshot
        m.sensor, m.stamp, m.received = snapshot.count(m.sensor), snapshot.number(m.stamp), snapshot.number(m.received)
        m.landmark = self.text(m.landmark)
        snapshot.numbers(m.values, ENTRIES)
        snapshot.numbers(m.variances, ENTRIES)
        size = snapshot.count(-1 if m.packed is None else len(m.packed))
        start = snapshot.count(self.array_bytes)
        if size >= 0:
            m.packed = self.transfer_array(m.packed, start, size)

    def transfer_array(self, packed: bytes | None, start: int, size: int) -> bytes:
        """Arrays have a file of their own, so that rows keep one length."""
        if self.arrays is None:
            self.arrays = self.new_file()
        try:
            self.arrays.seek(start)
            if packed is None:
                return self.arrays.read(size)
            self.array_bytes += self.arrays.write(packed)
        except OSError as error:
            raise no_room(error) from None
        return packed

    def remember_estimate(self, estimate: Estimate) -> None:
        snapshot = self.snapshot
        estimate.stamp, estimate.status = snapshot.number(estimate.stamp), self.text(estimate.status)
        snapshot.numbers(estimate.pose, 7)
        snapshot.numbers(estimate.local_pose, 7)
        snapshot.numbers(estimate.twist, 6)
        snapshot.numbers(estimate.angles, 3)
        snapshot.numbers(estimate.covariance, 36)
        snapshot.numbers(estimate.local_covariance, 36)
        snapshot.numbers(estimate.twist_covariance, 36)

    def text(self, value: str | None) -> Any:
        if value not in self.texts:
            self.texts[value] = len(self.by_number)
            self.by_number.append(value)
        return self.by_number[self.snapshot.count(self.texts[value])]


class Selection:
    """Copies of the measurements at some `rows` of a list or a Spool, with these `stamps` in place of their own."""

    def __init__(self, source: Spool | list[Measurement], rows: Any, stamps: Any) -> None:
        self.source = source
        self.rows = np.ascontiguousarray(rows, np.intp)
        self.stamps: Array = np.ascontiguousarray(stamps, np.float64)
        if self.rows.shape != self.stamps.shape:
            raise ValueError("each row needs a stamp")
        self.row_at, self.stamp_at = indices(self.rows), doubles(self.stamps)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Measurement]:
        for index in range(len(self.rows)):
            yield self.at(index)

    def __getitem__(self, index: int) -> Measurement:
        return self.at(range(len(self.rows))[index])

    def take(self, chosen: np.ndarray | slice) -> "Selection":
        return Selection(self.source, self.rows[chosen], self.stamps[chosen])

    def originals(self) -> Iterator[Measurement]:
        """With their own stamps."""
        return map(self.source.__getitem__, self.rows)

    def at(self, index: int) -> Measurement:
        measurement = self.source[self.row_at[index]]
        measurement = measurement.copy()
        measurement.stamp = self.stamp_at[index]
        return measurement
