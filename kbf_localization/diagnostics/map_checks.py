"""What the landmarks' places alone say about how well they can fix a pose."""

from collections.abc import Iterator

import numpy as np

from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.maps.geometry import thickness
from kbf_localization.maps.landmarks import VAGUEST_LISTED, Landmarks
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.settings.schema import Settings

SOURCE = "landmarks"
THIN = 0.2  # m; ranges cannot tell the two sides of a thinner band apart


def geometry_findings(settings: Settings, landmarks: Landmarks) -> Iterator[Diagnostic]:
    ranging = [sensor for sensor in settings.sensors if sensor.traits.sees_landmarks]
    if not ranging or not len(landmarks):
        return
    if settings.map_landmarks and (settings.initial_pose or landmarks.stddevs.min() > VAGUEST_LISTED):
        return  # the start is not found by the listed ones, and more will join them
    places: dict[bytes, list[str]] = {}
    centimetres = np.nan_to_num(landmarks.positions * 100).round().astype(np.int64)
    for name, place in zip(landmarks.ids, centimetres, strict=True):
        places.setdefault(place.tobytes(), []).append(name)
    if shared := [names for names in places.values() if len(names) > 1]:
        case = "landmarks_coincide.often" if len(shared) > 1 else "landmarks_coincide.once"
        yield diagnose(case, SOURCE, ids=" and ".join(shared[0][:4]), more=len(shared) - 1)

    has_bearings = any(sensor.has_bearings for sensor in ranging)
    if len(places) == 1:
        yield diagnose("too_few_landmarks.one_with_pose" if settings.initial_pose else "too_few_landmarks.one", SOURCE)
    elif has_bearings:
        return
    elif len(places) == 2:
        yield diagnose("too_few_landmarks.two", SOURCE)
    elif thickness(landmarks.positions[:, :2]) < THIN:
        yield diagnose("landmarks_in_line", SOURCE)
    elif settings.motion != "planar" and thickness(np.nan_to_num(landmarks.positions)) < THIN:
        yield diagnose("landmarks_in_plane", SOURCE)


def z_axis_findings(settings: Settings, z_axis: str) -> Iterator[Diagnostic]:
    if settings.z_axis is None and z_axis == "down":
        yield diagnose("landmarks_upside_down", SOURCE)
