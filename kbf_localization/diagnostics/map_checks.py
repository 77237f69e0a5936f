"""What the landmarks' places alone say about how well they can fix a pose."""

from collections.abc import Iterator

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.diagnostics import ERROR, WARNING, Diagnostic
from kbf_localization.settings.schema import Settings
from kbf_localization.slam.map import VAGUEST_LISTED

SOURCE = "landmarks"
THIN = 0.2  # m; ranges cannot tell the two sides of a thinner band apart


def geometry_findings(settings: Settings, landmarks: Landmarks) -> Iterator[Diagnostic]:
    ranging = [sensor for sensor in settings.sensors if sensor.kind == "range"]
    if not ranging or not len(landmarks):
        return
    if settings.map_landmarks and (settings.initial_pose or landmarks.stddevs.min() > VAGUEST_LISTED):
        return  # the start is not found by the listed ones, and more will join them
    places: dict[bytes, list[str]] = {}
    centimetres = np.nan_to_num(landmarks.positions * 100).round().astype(np.int64)
    for name, place in zip(landmarks.ids, centimetres, strict=True):
        places.setdefault(place.tobytes(), []).append(name)
    if shared := [names for names in places.values() if len(names) > 1]:
        others = f", and {len(shared) - 1} more places are shared" if len(shared) > 1 else ""
        message = f"{' and '.join(shared[0][:4])} are at one place{others}. Check their rows in the landmark file."
        yield Diagnostic(WARNING, SOURCE, "landmarks_coincide", message)

    has_bearings = any(sensor.has_bearings for sensor in ranging)
    if len(places) == 1:
        message = "With landmarks at one place only, the pose could be turned any way about it. Add more, elsewhere."
        yield Diagnostic(WARNING if settings.initial_pose else ERROR, SOURCE, "too_few_landmarks", message)
    elif has_bearings:
        return
    elif len(places) == 2:
        message = "Ranges to two landmarks also fit the robot's mirror image in their line. Add a third, off that line."
        yield Diagnostic(WARNING, SOURCE, "too_few_landmarks", message)
    elif _thickness(landmarks.positions[:, :2]) < THIN:
        message = "The landmarks are in a line, so ranges also fit the robot's mirror image. Move one off that line."
        yield Diagnostic(WARNING, SOURCE, "landmarks_in_line", message)
    elif settings.motion != "planar" and _thickness(np.nan_to_num(landmarks.positions)) < THIN:
        message = (
            "The landmarks are at one height or in one plane, so ranges fit a place on either side of it. "
            "Add one well above or below, or set `motion: planar`."
        )
        yield Diagnostic(WARNING, SOURCE, "landmarks_in_plane", message)


def z_axis_findings(settings: Settings, z_axis: str) -> Iterator[Diagnostic]:
    if settings.z_axis is None and z_axis == "down":
        message = (
            "The IMU shows that their z axis points down, so in the map the base is upside down. "
            "If that is meant, set `z_axis: down`. If z is the height, their x and y are swapped or mirrored."
        )
        yield Diagnostic(WARNING, SOURCE, "landmarks_upside_down", message)


def _thickness(points: Array) -> float:
    """Of the band about the best line through points on the ground, or the best plane through points in space."""
    _, directions = np.linalg.eigh(np.cov(points.T))
    return float(np.ptp(points @ directions[:, 0]))
