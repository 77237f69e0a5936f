"""Ties a survey's frame to that of its GNSS and pose sensors, which take no part in the fit itself."""

import cmath
from collections.abc import Mapping, Sequence

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.mapping.survey.problem import Problem
from kbf_localization.maps.geodetic import Datum, Earth, on_earth
from kbf_localization.maps.geometry import points_of, rigid_fit
from kbf_localization.records.measurement import FIX_STATUS, POSITION, Measurement
from kbf_localization.sensors.absolute.gnss import STATUS_NO_FIX
from kbf_localization.settings.schema import SensorSettings, Settings

FEWEST = 3  # fixes of a sensor


class Fixes:
    """The `positions` of pose sensors and the `geodetic` ones of receivers, as rows of t, lever arm x y, and the fix.

    `sensors` has the numbers of those that gave any.
    """

    def __init__(self, measurements: Sequence[Measurement], settings: Settings, mounts: Mapping[int, Array]) -> None:
        self.sensors, self.positions, self.geodetic = set[int](), list[list[float]](), list[list[float]]()
        for number, sensor in enumerate(settings.sensors):
            if {"x", "y"} <= set(sensor.axes) and (sensor.traits.geodetic or sensor.traits.gives_pose):
                own = [each for each in measurements if each.sensor == number and _usable(each, sensor)]
                if len(own) >= FEWEST:
                    self.sensors.add(number)
                    rows = ([each.stamp, *mounts[number][:2, 3], *each.values[POSITION : POSITION + 3]] for each in own)
                    (self.geodetic if sensor.traits.geodetic else self.positions).extend(rows)

    def alignment(self, problem: Problem, datum: Datum | None) -> tuple[complex, complex] | None:
        """The turn and shift that take the path into the fixes' frame. A receiver has one only if there is a datum."""
        rows = self.positions + (self._on_map(Earth(datum)) if datum else [])
        return _fit(problem, rows) if rows else None

    def datum(self, problem: Problem) -> Datum | None:
        """The one that lays the receivers' fixes on the path."""
        earth = Earth()
        for _ in range(3 if self.geodetic else 0):  # north itself turns a little as the origin moves
            turn, shift = _fit(problem, self._on_map(earth))
            latitude, longitude, _ = earth.from_map(shift.real, shift.imag, 0.0)
            _, _, altitude, yaw = earth.datum  # type: ignore[misc]
            earth.adopt((latitude, longitude, altitude or 0.0, cmath.phase(turn * cmath.exp(1j * yaw))))
        return earth.datum

    def _on_map(self, earth: Earth) -> list[list[float]]:
        return [
            [*row[:3], *earth.to_map(row[3], row[4], row[5] if abs(row[5]) < 1e6 else np.nan)] for row in self.geodetic
        ]


def _usable(fix: Measurement, sensor: SensorSettings) -> bool:
    first, second = fix.values[POSITION : POSITION + 2]
    if sensor.traits.geodetic:
        return fix.values[FIX_STATUS] != STATUS_NO_FIX and bool(first or second) and on_earth(first, second)
    return abs(first) + abs(second) < 1e9


def _fit(problem: Problem, rows: list[list[float]]) -> tuple[complex, complex]:
    table = np.array(rows)
    base, yaw = problem.track.moments(table[:, 0]).on(problem.poses)
    return rigid_fit(base + points_of(table[:, 1:]) * np.exp(1j * yaw), points_of(table[:, 3:]))
