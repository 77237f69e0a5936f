"""Checks ranges against the distances between their landmarks, which shows wrong units before there is any pose."""

from cython.cimports.libc.math import INFINITY, fabs, log10, sqrt

from kbf_localization.core.arrays import Doubles
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.settings.schema import SensorSettings

SPEED = 30.0  # m/s that the base is surely slower than
PROOF = 3  # broken triangles in a row
UNITS = {100.0: "centimetres", 1000.0: "millimetres"}


class UnitCheck:
    """Two ranges and the gap between their landmarks make a triangle. `broken` counts those in a row that do not."""

    place: list[float]

    def __init__(self) -> None:
        self.landmark = -1
        self.time = -INFINITY
        self.range = self.least_factor = 0.0
        self.broken = 0

    def wrong(self, landmark: int, place: Doubles, reading: float, now: float) -> bool:
        if landmark != self.landmark and now - self.time < 2.0:
            gap = sqrt((place[0] - self.place[0]) ** 2 + (place[1] - self.place[1]) ** 2)
            slack = gap + 5.0 + SPEED * (now - self.time)
            if min(reading, self.range) > 5.0 * slack and fabs(reading - self.range) > 2.0 * slack:
                self.broken += 1
                self.least_factor = max(self.least_factor, min(fabs(reading - self.range) / (gap + 3.0), 1e6))
            elif reading + self.range < 0.2 * gap - SPEED * (now - self.time) * 0.01:
                self.broken += 1
                self.least_factor = (reading + self.range) / gap
            elif max(reading, self.range) < 5.0 * slack:
                self.broken, self.least_factor = 0, 0.0
        self.landmark, self.range, self.time = landmark, reading, now
        self.place[0], self.place[1] = place[0], place[1]
        return self.broken >= PROOF

    def factor(self) -> float:
        """The power of ten by which the ranges are too long. The triangles give a little less than it."""
        return 10.0 ** round(log10(self.least_factor) + (0.4 if self.least_factor > 1.0 else -0.2))

    def findings(self, settings: SensorSettings) -> list[Diagnostic]:
        if self.broken < PROOF:
            return []
        factor = self.factor()
        name = "wrong_units.long_ranges" if factor > 1.0 else "wrong_units.short_ranges"
        scale, factor = settings.scale / factor, max(factor, 1.0 / factor)
        unit = UNITS.get(round(factor), "other units")
        return [diagnose(name, settings.name, topic=settings.topic, factor=factor, unit=unit, scale=scale)]

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.landmark = snapshot.count(self.landmark)
        self.broken = snapshot.count(self.broken)
        self.time = snapshot.number(self.time)
        self.range = snapshot.number(self.range)
        self.least_factor = snapshot.number(self.least_factor)
        snapshot.numbers(self.place, 2)
