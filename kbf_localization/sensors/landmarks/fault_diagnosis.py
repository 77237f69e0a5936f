"""Names the landmarks that misbehave, with the likely cause."""

from collections import deque
from collections.abc import Iterator
from difflib import get_close_matches

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.core.least_squares import iterative_least_squares
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.diagnostics import ERROR, WARNING, Diagnostic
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
            yield Diagnostic(WARNING, self.sensor, "unlisted_landmark", self.describe_unlisted())
        if self.out_of_reach >= STREAK:
            message = (
                f"The ranges are shorter than the landmarks' heights above the sensor, such as {self.height:.1f} m. "
                "In the landmark file z must be in metres above the floor. Check the `mount` too."
            )
            yield Diagnostic(ERROR, self.sensor, "landmarks_too_high", message)
        biases = slots.biases()
        for slot in slots.slots[: slots.count]:
            name, health, bias = self.landmarks.ids[slot.landmark], slot.health, biases.get(slot.landmark, (0.0,))[0]
            if now - slot.seen_at > 10.0 or self.landmarks.settling(slot.landmark, now, distance):
                continue
            if health.repeats >= 10 and distance - health.repeated_from > 0.5:
                message = f"The range to {name} is frozen at {health.last_range:.2f} m and is ignored. Restart it."
                yield Diagnostic(ERROR, self.sensor, "frozen_landmark", message)
            elif health.distrusted() or health.lasting(now - 4.0):
                if misplaced := self.misplacement(slot.landmark):
                    yield misplaced
                elif health.misfits:  # distrust outlasts its cause
                    yield self.misfit(name, health.offset + bias)
            elif abs(bias) > NOTABLE_BIAS:
                yield self.misplacement(slot.landmark) or self.bias(name, bias)
        for landmark in [each for each, kept in self.sightings.items() if now - kept[-1][0] > 30.0]:
            del self.sightings[landmark]

    def silence(self, slots: ActiveLandmarkStates, now: float) -> Iterator[Diagnostic]:
        """Landmarks go out of reach all the time. That matters only once too few are left to fix a position."""
        heard, ever = slots.seen_since(now - SILENCE), slots.seen_since(-np.inf)
        if 0 < len(heard) < 3 <= len(ever):
            names = ", ".join(self.landmarks.ids[slot.landmark] for slot in heard if slot in slots.slots)
            message = (
                f"Only {len(heard)} landmark(s) have been heard lately: {names}. Check the others' power and reach."
            )
            yield Diagnostic(WARNING, self.sensor, "few_landmarks_heard", message)

    def describe_unlisted(self) -> str:
        likely = get_close_matches(next(iter(self.unlisted)), self.landmarks.ids[:1000], n=1)
        hint = f" The nearest listed id is {likely[0]}." if likely else ""
        return f"Ranges to {', '.join(self.unlisted)} are ignored: the landmark file does not list them.{hint}"

    def misplacement(self, landmark: int) -> Diagnostic | None:
        """Whether some other place explains a landmark's ranges."""
        name, listed = self.landmarks.ids[landmark], self.landmarks.positions[landmark]
        rows = np.array(self.sightings.get(landmark, ()))
        if len(rows) < FEWEST:
            return None
        other, error = self.stand_in(landmark)
        # A blocked path can chance on another's range, but not on both of a pair, nor along a drive.
        if other != landmark and (self.stand_in(other)[0] == landmark or error < 0.6 * error_as_bias(rows, listed)):
            theirs = self.landmarks.ids[other]
            message = f"The ranges to {name} fit the place of {theirs}: their ids are probably swapped in the file."
            return Diagnostic(ERROR, self.sensor, "swapped_landmarks", message)
        place = relocate(rows, listed)
        if place is None:
            return None
        message = f"{name} seems to have moved to x {place[0]:.1f}, y {place[1]:.1f}. Correct the landmark file."
        return Diagnostic(ERROR, self.sensor, "moved_landmark", message)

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

    def misfit(self, name: str, offset: float) -> Diagnostic:
        cause = "its path is blocked, or it has moved" if offset > 0 else "it has probably moved"
        message = (
            f"The ranges to {name} are off by {offset:+.1f} m: {cause}. "
            "Check the landmark file, and if many are off, that it and the ranges are in metres."
        )
        return Diagnostic(WARNING, self.sensor, "misfitting_landmark", message)

    def bias(self, name: str, bias: float) -> Diagnostic:
        message = (
            f"{name} reads {abs(bias):.2f} m {'long' if bias > 0 else 'short'}, which has been learned. "
            "Check its antenna delay, and whether it has moved from its place in the landmark file."
        )
        return Diagnostic(WARNING, self.sensor, "biased_landmark", message)


def distances(sensors: Array, place: Array) -> Array:
    return np.linalg.norm(np.nan_to_num(place - sensors), axis=1) + 1e-9


def error_as_bias(rows: Array, listed: Array) -> float:
    """The median error of these sightings, were they of the listed place and all off by the same."""
    offsets = rows[:, 4] - distances(rows[:, 1:4], listed)
    return float(np.median(np.abs(offsets - np.median(offsets))))


def relocate(rows: Array, listed: Array) -> Array | None:
    """The x, y that these sightings point to, if taken from varied enough places to tell it from a bias."""
    sensors, ranges = rows[:, 1:4], rows[:, 4]

    def predict(place: Array) -> tuple[Array, Array]:
        expected = distances(sensors, np.append(place, listed[2]))
        return expected, (place - sensors[:, :2]) / expected[:, None]

    place = iterative_least_squares(ranges, predict, listed[:2])
    expected, jacobian = predict(place)
    determined = np.linalg.svd(jacobian, compute_uv=False)[-1] > 0.8
    fits = np.median(np.abs(ranges - expected)) < min(0.5 * FIT, 0.6 * error_as_bias(rows, listed))
    return place if determined and fits and np.linalg.norm(place - listed[:2]) > NOTABLE_BIAS else None
