"""Names the landmarks that misbehave, with the likely cause."""

from collections import deque
from collections.abc import Iterator
from difflib import get_close_matches

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.maps.geometry import points_of
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.maps.multilateration import Multilateration
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.sensors.landmarks.active_states import ActiveLandmarkStates

MOST_UNLISTED = 8  # ids that are named
NOTABLE_BIAS = 0.3  # m
FIT = 0.35  # m, the median residual below which a place explains a landmark's ranges
STREAK = 10  # ranges in a row
SILENCE = 15.0  # s
FEWEST = 5  # sightings to judge a place by
SPACING = 0.5  # s between the sightings kept


class LandmarkFaultDiagnosis:
    """Keeps the recent sightings of landmarks that are off, as rows of time, the sensor's x y z, and range."""

    def __init__(self, sensor: str, landmarks: Landmarks) -> None:
        self.sensor = sensor
        self.landmarks = landmarks
        self.unlisted: dict[str, None] = {}
        self.sightings: dict[int, deque[tuple[float, ...]]] = {}
        self.suspects: set[int] = set()
        self.out_of_reach, self.height = 0, 0.0

    def note_unlisted(self, name: str) -> None:
        if len(self.unlisted) < MOST_UNLISTED:
            self.unlisted[name[:40]] = None

    def note_height(self, height: float, reading: float) -> None:
        self.out_of_reach, self.height = (self.out_of_reach + 1) * (abs(height) > 1.2 * reading + 0.5), height

    def note(self, landmark: int, sighting: tuple[float, ...]) -> None:
        kept = self.sightings.setdefault(landmark, deque(maxlen=100))
        if not kept or sighting[0] - kept[-1][0] >= SPACING:
            kept.append(sighting)

    def findings(self, slots: ActiveLandmarkStates, now: float, distance: float) -> Iterator[Diagnostic]:
        if self.unlisted:
            nearest = "".join(get_close_matches(next(iter(self.unlisted)), self.landmarks.ids[:1000], n=1))
            case = "unlisted_landmark.similar" if nearest else "unlisted_landmark"
            yield diagnose(case, self.sensor, ids=", ".join(self.unlisted), nearest=nearest)
        if self.out_of_reach >= STREAK:
            yield diagnose("landmarks_too_high", self.sensor, height=self.height)
        biases = slots.biases()
        for slot in slots.slots[: slots.count]:
            name, health, bias = self.landmarks.ids[slot.landmark], slot.health, biases.get(slot.landmark, (0.0,))[0]
            if now - slot.seen_at > 10.0 or self.landmarks.settling(slot.landmark, now, distance):
                continue
            if health.stuck:
                yield diagnose("frozen_landmark", self.sensor, id=name, range=health.held)
            elif health.outlasts_nlos(health.faulty_for, 0.5 if health.offset() < 0.0 else 3.0):
                self.suspects.add(slot.landmark)
                if misplaced := self.misplacement(slot.landmark):
                    yield misplaced
                else:
                    offset = health.offset() + bias
                    misfit = "misfitting_landmark.long" if offset > 0 else "misfitting_landmark.short"
                    yield diagnose(misfit, self.sensor, id=name, offset=offset)
            elif abs(bias) > NOTABLE_BIAS:
                biased = "biased_landmark.long" if bias > 0 else "biased_landmark.short"
                yield self.misplacement(slot.landmark) or diagnose(biased, self.sensor, id=name, bias=abs(bias))
            elif slot.landmark in self.suspects and (misplaced := self.misplacement(slot.landmark)):
                yield misplaced  # a wrong place fits by chance now and then
        for landmark in [each for each, kept in self.sightings.items() if now - kept[-1][0] > 30.0]:
            del self.sightings[landmark]
            self.suspects.discard(landmark)

    def silence(self, slots: ActiveLandmarkStates, now: float) -> Iterator[Diagnostic]:
        """Landmarks go out of reach all the time. That matters only once too few are left to fix a position."""
        heard, ever = slots.seen_since(now - SILENCE), slots.seen_since(-np.inf)
        if 0 < len(heard) < 3 <= len(ever):
            names = ", ".join(self.landmarks.ids[slot.landmark] for slot in heard if slot in slots.slots)
            yield diagnose("few_landmarks_heard", self.sensor, count=len(heard), ids=names)

    def misplacement(self, landmark: int) -> Diagnostic | None:
        """Whether some other place explains a landmark's ranges."""
        name, listed = self.landmarks.ids[landmark], self.landmarks.positions[landmark]
        rows = np.array(self.sightings.get(landmark, ()))
        if len(rows) < FEWEST:
            return None
        other, error = self.stand_in(landmark)
        # A blocked path can chance on another's range, but not on both of a pair, nor along a drive.
        if other != landmark and (self.stand_in(other)[0] == landmark or error < 0.6 * error_as_bias(rows, listed)):
            return diagnose("swapped_landmarks.ranges", self.sensor, id=name, other=self.landmarks.ids[other])
        place = relocate(rows, listed)
        if place is None:
            return None
        return diagnose("moved_landmark.ranges", self.sensor, id=name, x=place[0], y=place[1])

    def stand_in(self, landmark: int) -> tuple[int, float]:
        """The landmark whose place plainly fits this one's ranges, and the median error; else this one."""
        rows, listed = np.array(self.sightings.get(landmark, ())), self.landmarks.positions
        if len(rows) < FEWEST:
            return landmark, np.inf
        sensors, ranges = rows[:, 1:4], rows[:, 4]
        near = [landmark, *self.landmarks.near(sensors[-1, 0], sensors[-1, 1], ranges[-1] + 1.0)]
        errors = [np.median(np.abs(ranges - distances(sensors, listed[other]))) for other in near]
        best, error = near[np.argmin(errors)], min(errors)
        apart = np.linalg.norm(listed[best, :2] - listed[landmark, :2])
        plain = error < min(FIT, 0.25 * errors[0]) and min(apart, errors[0]) > 2.0 * FIT
        return best if plain else landmark, error


def distances(sensors: Array, place: Array) -> Array:
    return np.linalg.norm(np.nan_to_num(place - sensors), axis=1) + 1e-9


def error_as_bias(rows: Array, listed: Array) -> float:
    """The median error of these sightings, were they of the listed place and all off by the same."""
    offsets = rows[:, 4] - distances(rows[:, 1:4], listed)
    return float(np.median(np.abs(offsets - np.median(offsets))))


def relocate(rows: Array, listed: Array) -> Array | None:
    """The x, y that these sightings point to, if taken from varied enough places to tell it from a bias."""
    fit = Multilateration(points_of(rows[:, 1:]), rows[:, 4], np.nan_to_num(listed[2] - rows[:, 3]))
    place = fit.candidates([fit.nearest(complex(*listed[:2]), steps=20)])
    (residuals,), (jacobian,) = fit.linearize(place)
    determined = np.linalg.svd(jacobian, compute_uv=False)[-1] > 0.8
    fits = np.median(np.abs(residuals)) < min(0.5 * FIT, 0.6 * error_as_bias(rows, listed))
    return place[0] if determined and fits and np.linalg.norm(place - listed[:2]) > NOTABLE_BIAS else None
