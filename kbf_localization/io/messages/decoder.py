"""Serialized messages in, `Measurement`s out, as a `Layout` says."""

from collections.abc import Callable
from typing import Any

import cython
from cython.cimports.libc.math import NAN

from kbf_localization.core.arrays import Doubles
from kbf_localization.io.messages.layouts import Layout
from kbf_localization.records.measurement import Measurement

if not cython.compiled:  # cimported by the .pxd
    from kbf_localization.core.so3 import exponential, to_quaternion, turn
    from kbf_localization.records.measurement import ENTRIES, ORIENTATION, RANGE

IMPLIED_VARIANCE = 1e6  # as drivers mark what they do not measure


def from_angles(orientation: Doubles) -> None:
    """Replace roll, pitch and yaw by their quaternion."""
    matrix = cython.declare(cython.double[9])
    exponential(orientation[0], 0.0, 0.0, matrix)
    turn(0.0, orientation[1], 0.0, matrix)
    turn(0.0, 0.0, orientation[2], matrix)
    to_quaternion(matrix, orientation)


class Decoder:
    """One sensor's view of a topic.

    Calls `add(measurement)` for each reading, `drop(sensor, reason)` for one that cannot be used, and, before either,
    `see_frame(sensor, frame)` when the sensor's frame is first seen or changes; it is None if the type names none.
    `aliases` has other spellings of landmarks' ids. `unwanted` is the last value that failed `where`.
    """

    values: list[int]
    variances: list[int]
    block_ends: list[int]
    scales: list[float]
    spread_scales: list[float]

    def __init__(
        self,
        layout: Layout,
        sensor: int,
        add: Callable[[Measurement], Any],
        drop: Callable[[int, str], Any],
        see_frame: Callable[[int, str | None], Any],
        aliases: dict[str, str] | None = None,
    ) -> None:
        self.reader = layout.plan.build()
        self.sensor = sensor
        self.add, self.drop, self.see_frame = add, drop, see_frame
        self.values, self.variances, self.scales = layout.values, layout.variances, layout.scales
        self.spread_scales, (self.array_field, self.array_scale) = layout.spread_scales, layout.array
        self.deviations, self.implied, self.has_angles = layout.deviations, layout.implied, layout.has_angles
        for first, end in layout.optional_blocks:
            self.block_ends[first] = end
        self.seconds, self.nanoseconds = layout.stamp
        self.lowest, self.highest = layout.limits
        self.frame_field, self.parent_frame_field = layout.frame, layout.parent_frame
        self.id_field, self.landmark, self.where = layout.id, layout.landmark, layout.where
        self.aliases = aliases or {}
        self.unwanted: str | None = None
        self.frame: str | None = None
        self.parent_frame: str | None = None
        self.newest: Measurement | None = None
        self.stamp = NAN  # the newest header's own; the measurement's may since have been corrected

    def feed(self, data: bytes, received: float) -> None:
        fault = self.reader.read(data)
        if fault is not None:
            self.drop(self.sensor, fault)
        for row in range(self.reader.row_count):
            if not (self.reader.is_item(row) and self.is_wanted(row)):
                continue
            self.note_frames(row)
            if self.is_beyond_limits(row):
                self.drop(self.sensor, "outside the message's limits")
            else:
                self.newest = self.measure(row, received)
                self.add(self.newest)

    def is_wanted(self, row: int) -> bool:
        for field, wanted in self.where:
            text = self.reader.text(row, field)
            if text != wanted:
                self.unwanted = text
                return False
        return True

    def is_beyond_limits(self, row: int) -> bool:
        """A limit of zero is no limit."""
        distance, highest = self.reader.number(row, self.values[RANGE]), self.reader.number(row, self.highest)
        lowest = self.reader.number(row, self.lowest)
        return (lowest > 0 and distance < lowest) or 0 < highest < distance

    def note_frames(self, row: int) -> None:
        if self.parent_frame_field >= 0:
            self.parent_frame = self.reader.text(row, self.parent_frame_field)
        frame = self.reader.text(row, self.frame_field) if self.frame_field >= 0 else None
        if frame != self.frame or self.newest is None:
            self.frame = frame
            self.see_frame(self.sensor, frame)

    def measure(self, row: int, received: float) -> Measurement:
        measurement = Measurement.__new__(Measurement)
        self.stamp = self.reader.number(row, self.seconds) + self.reader.number(row, self.nanoseconds) / 1e9
        measurement.sensor, measurement.stamp, measurement.received = self.sensor, self.stamp, received
        measurement.landmark = self.landmark
        if self.id_field >= 0:
            landmark = self.reader.text(row, self.id_field)
            measurement.landmark = None if landmark == "-1" or not landmark else self.aliases.get(landmark, landmark)
        for entry in range(ENTRIES):
            scale = self.spread_scales[entry]
            measurement.values[entry] = self.reader.number(row, self.values[entry]) * self.scales[entry]
            measurement.variances[entry] = self.reader.number(row, self.variances[entry]) * scale * scale
        for entry in self.deviations:
            measurement.variances[entry] *= abs(self.reader.number(row, self.variances[entry]))
        for entry in self.implied:
            measurement.values[entry], measurement.variances[entry] = 0.0, IMPLIED_VARIANCE
        if self.has_angles:
            from_angles(cython.address(measurement.values[ORIENTATION]))
        if self.array_field >= 0:
            measurement.packed = self.reader.numbers(row, self.array_field, self.array_scale)
        for entry in range(ENTRIES):
            if self.block_ends[entry] and measurement.variances[entry] == -1:
                for other in range(entry, self.block_ends[entry]):
                    measurement.values[other] = NAN
        return measurement
