"""Where the map frame lies on the Earth.

The map is the local east-north-up frame of the datum on WGS 84, turned by its yaw: x + iy = (east + i north) exp(-i
yaw).
"""

import cmath
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from kbf_localization.errors import InputError

GRAVITY = 9.80665  # m/s²; an accelerometer's bias takes up the local difference


class Datum(NamedTuple):
    """The map's origin on WGS 84, in degrees and metres, and the angle of its x axis anticlockwise from east."""

    latitude: float
    longitude: float
    altitude: float | None = None
    yaw: float = 0.0

    def parameter(self) -> tuple[Any, ...]:
        """As the parameter `datum` has it."""
        return self[: 2 if self.altitude is None else 4 if self.yaw else 3]

    def text(self) -> str:
        return str(list(self.parameter()))


def on_earth(latitude: float, longitude: float) -> bool:
    return abs(latitude) <= 90.0 and abs(longitude) <= 360.0


def check_on_earth(latitude: float, longitude: float) -> None:
    if not on_earth(latitude, longitude):
        raise InputError(f"{latitude:g}, {longitude:g} is not on Earth. Give latitude, then longitude, in degrees.")


class Earth:
    """The plane that touches the Earth at `datum`. What the datum lacks is taken from the first point that has it."""

    def __init__(self, datum: Sequence[Any] | None = None) -> None:
        self.datum: Datum | None = None
        self.adopt(datum)

    def adopt(self, datum: Sequence[Any] | None) -> None:
        if datum is None:
            return
        from pyproj import Transformer

        self.datum = origin = Datum(*datum)
        self._map_R_east = cmath.exp(-1j * origin.yaw)
        self._plane = Transformer.from_pipeline(
            "+proj=pipeline +step +proj=cart +ellps=WGS84 +step +proj=topocentric +ellps=WGS84 "
            f"+lat_0={origin.latitude:.12f} +lon_0={origin.longitude:.12f} +h_0={origin.altitude or 0.0:.6f}"
        )

    def resume(self, kept: Datum | None) -> bool:
        """Take an earlier run's datum, unless another is given. True if the map is the one that that run had."""
        if kept is None:
            return True
        given = self.datum or kept
        same = (given.latitude, given.longitude, given.yaw) == (kept.latitude, kept.longitude, kept.yaw)
        if same and (self.datum is None or given.altitude is None):
            self.adopt(kept)
        return same

    def to_map(self, latitude: float, longitude: float, altitude: float) -> tuple[float, float, float]:
        """x, y, z. An altitude of NaN gives a z of NaN."""
        has_altitude = math.isfinite(altitude)
        datum = self.datum or Datum(latitude, longitude)
        if has_altitude and datum.altitude is None:
            datum = datum._replace(altitude=altitude)
        if datum is not self.datum:
            self.adopt(datum)
        east, north, up = self._plane.transform(longitude, latitude, altitude if has_altitude else datum.altitude or 0)
        place = complex(east, north) * self._map_R_east
        return place.real, place.imag, up if has_altitude else math.nan

    def from_map(self, x: float, y: float, z: float) -> tuple[float, float, float]:
        """Latitude, longitude and altitude. There must be a datum."""
        place = complex(x, y) / self._map_R_east
        longitude, latitude, altitude = self._plane.transform(place.real, place.imag, z, direction="INVERSE")
        return latitude, longitude, altitude
