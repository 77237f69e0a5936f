"""Noisy detections of things that stay put go in; how many there are, and where, comes out."""

import math
import random
import unicodedata
from dataclasses import dataclass
from threading import Lock

import numpy as np

from kbf_localization.errors import InputError
from kbf_localization.mapping.clusters import TOO_FAINT, TOO_FEW, Array, Cluster, find_clusters
from kbf_localization.maps.geodetic import Datum, Earth, check_on_earth
from kbf_localization.settings.targets import TargetSettings

MAX_LABELS = 100
MAX_LABEL_LENGTH = 200
MAX_COORDINATE = 1e8

Detection = tuple[float, float, float, bool]  # x, y, z and False, or latitude, longitude, altitude and True


@dataclass(frozen=True, eq=False)
class Target:
    """`position` is in the map frame. Its z, and the altitude in `place`, are NaN if no detection had one."""

    id: str
    label: str
    position: tuple[float, float, float]
    place: tuple[float, float, float] | None  # latitude, longitude and altitude, if there is a datum
    covariance: Array  # of one detection's x and y
    detections: int

    @property
    def stddev(self) -> float:
        """Of the centre along its worst axis, if the detections' errors are independent."""
        return math.sqrt(np.linalg.eigvalsh(self.covariance)[-1] / self.detections)


@dataclass(frozen=True, eq=False)
class Fit:
    targets: list[Target]
    points: dict[str, Array]  # x and y of each label's detections
    datum: Datum | None
    notes: list[str]  # what may have been missed, and the parameter to change


class TargetWorker:
    """One thread may `fit` while others add: a fit holds the lock only to copy the detections."""

    def __init__(self, settings: TargetSettings | None = None) -> None:
        self.settings = settings or TargetSettings()
        if self.settings.datum:
            check_on_earth(*self.settings.datum[:2])
        self.added = 0
        self._datum = self.settings.datum
        self._kept: dict[str, list[Detection]] = {}
        self._seen: dict[str, int] = {}
        self._random = random.Random(self.settings.seed)
        self._lock = Lock()

    def add_point(self, x: float, y: float, z: float = math.nan, label: str = "") -> None:
        if not (abs(x) <= MAX_COORDINATE and abs(y) <= MAX_COORDINATE):
            raise InputError(f"{x:g}, {y:g} is not a position. Give x and y in metres.")
        self._add((x, y, z, False), label)

    def add_fix(self, latitude: float, longitude: float, altitude: float = math.nan, label: str = "") -> None:
        check_on_earth(latitude, longitude)
        self._add((latitude, longitude, altitude, True), label)

    def _add(self, detection: Detection, label: str) -> None:
        if abs(detection[2]) > MAX_COORDINATE:
            raise InputError(f"{detection[2]:g} is not a height. Give it in metres.")
        label = _tidy(label)
        with self._lock:
            if label not in self._kept and len(self._kept) == MAX_LABELS:
                raise InputError(f"is over the limit of {MAX_LABELS} labels. A label names a kind, such as a colour.")
            kept = self._kept.setdefault(label, [])
            self._seen[label] = seen = self._seen.get(label, 0) + 1
            self.added += 1
            if len(kept) < self.settings.max_detections:
                kept.append(detection)
            elif (slot := self._random.randrange(seen)) < len(kept):  # reservoir sampling
                kept[slot] = detection

    def fit(self) -> Fit:
        with self._lock:
            kept = {label: list(self._kept[label]) for label in sorted(self._kept)}
        earth = Earth(self._datum or _middle([each for rows in kept.values() for each in rows if each[3]]))
        targets: list[Target] = []
        points, notes = {}, _lookalikes(list(kept))
        for label, detections in kept.items():
            rows = np.array([_on_map(each, earth) for each in detections])
            points[label] = rows[:, :2]
            clusters = find_clusters(points[label], self.settings)
            for number, cluster in enumerate((each for each in clusters if not each.fault), 1):
                targets.append(_target(f"{label}_{number}" if label else str(number), label, cluster, rows, earth))
            notes += [f"{label}: {note}" if label else note for note in _notes(clusters, self.settings)]
        if targets:  # the map frame stays put once something stands in it
            self._datum = earth.datum  # type: ignore[assignment]
        return Fit(targets, points, earth.datum, notes)


def _tidy(label: str) -> str:
    """On one line, and with no character that XML or a terminal cannot take."""
    label = unicodedata.normalize("NFC", label[:MAX_LABEL_LENGTH])
    return " ".join("".join(each if each.isprintable() else " " for each in label).split())


def _lookalikes(labels: list[str]) -> list[str]:
    spellings: dict[str, list[str]] = {}
    for label in labels:
        spellings.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip("."), []).append(label)
    alike = (each for each in spellings.values() if len(each) > 1)
    return [f"The labels {each} were fitted apart. If they are one, spell them alike." for each in alike]


def _middle(fixes: list[Detection]) -> tuple[float, ...] | None:
    """The fix nearest the median, which neither a wild fix nor the antimeridian moves."""
    if not fixes:
        return None
    latitudes, longitudes = np.radians(np.array(fixes)[:, :2].T)
    across = np.cos(latitudes)
    directions = np.column_stack([across * np.cos(longitudes), across * np.sin(longitudes), np.sin(latitudes)])
    middle = fixes[np.linalg.norm(directions - np.median(directions, axis=0), axis=1).argmin()]
    heights = [each[2] for each in fixes if not math.isnan(each[2])]
    return (*middle[:2], float(np.median(heights))) if heights else middle[:2]


def _on_map(detection: Detection, earth: Earth) -> tuple[float, float, float, bool]:
    """x, y, z and whether z was measured. If not, it is the datum's level, which the way back to a latitude needs."""
    first, second, height, is_fix = detection
    measured = not math.isnan(height)
    if not is_fix:
        return first, second, height if measured else 0.0, measured
    level = (earth.datum and earth.datum.altitude) or 0.0
    return (*earth.to_map(first, second, height if measured else level), measured)


def _target(name: str, label: str, cluster: Cluster, rows: Array, earth: Earth) -> Target:
    heights, measured = rows[cluster.members, 2], rows[cluster.members, 3] > 0.0
    x, y = cluster.centre.tolist()
    z = float(np.median(heights[measured] if measured.any() else heights))
    place = earth.from_map(x, y, z) if earth.datum else None
    if not measured.any():
        z, place = math.nan, place and (*place[:2], math.nan)
    return Target(name, label, (x, y, z), place, cluster.covariance, len(cluster.members))


def _notes(clusters: list[Cluster], settings: TargetSettings) -> list[str]:
    faults = [each.fault for each in clusters]
    notes = [
        f"{faults.count(fault)} group(s) dropped by `{fault}`."
        for fault in dict.fromkeys(faults)
        if fault and fault not in (TOO_FEW, TOO_FAINT)
    ]
    if 2 * faults.count(None) > settings.max_components:
        notes.append("The targets take over half of `max_components`, so some may be missed. Raise it.")
    return notes
