"""The map, for RViz."""

import math
from collections.abc import Iterator

import numpy as np
from geometry_msgs.msg import Point, Quaternion, Vector3
from numpy.typing import ArrayLike, NDArray
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from kbf_localization.estimator.localizer import OnlineLocalizer
from kbf_localization.nodes.common.outlets import Outlets
from kbf_localization.nodes.common.rclpy_private import LATCHED
from kbf_localization.slam.map import MapEstimate

MAX_LABELS = 200  # RViz crawls with thousands of texts


class LandmarkMarkers:
    """Built only when a subscriber comes, and all the time for one while the landmarks are being mapped."""

    def __init__(self, outlets: Outlets, localizer: OnlineLocalizer, frame: str) -> None:
        self._localizer, self._frame = localizer, frame
        self._publisher = outlets.open(MarkerArray, "~/landmarks", LATCHED)
        self._listeners = 0

    def publish(self) -> None:
        before, self._listeners = self._listeners, self._publisher.get_subscription_count()
        changing = self._listeners and self._localizer.settings.map_landmarks
        if changing or self._listeners > before:  # sent again, since a volatile subscriber gets nothing latched
            self._publisher.publish(landmark_markers(self._localizer.map_estimate(), self._frame))


def landmark_markers(map_estimate: MapEstimate, frame: str) -> MarkerArray:
    landmarks = map_estimate.landmarks
    positions = np.nan_to_num(landmarks.positions).tolist()
    shared = {"header": Header(frame_id=frame), "scale": Vector3(x=0.3, y=0.3, z=0.3)}
    markers = [Marker(ns="landmarks", type=Marker.SPHERE_LIST, color=ColorRGBA(r=1.0, g=0.6, a=1.0), **shared)]
    markers[0].points = [Point(x=x, y=y, z=z) for x, y, z in positions]
    white = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
    for index, (name, (x, y, z)) in enumerate(zip(landmarks.ids[:MAX_LABELS], positions, strict=False)):
        markers.append(Marker(ns="ids", id=index, type=Marker.TEXT_VIEW_FACING, text=name, color=white, **shared))
        markers[-1].pose.position = Point(x=x, y=y, z=z + 0.4)
    markers += ellipses(map_estimate, frame)
    if len(markers) == 1 or landmarks.stddevs.any():  # a mapped landmark may have been withdrawn
        markers.insert(0, Marker(header=Header(frame_id=frame), action=Marker.DELETEALL))
    return MarkerArray(markers=markers)


def ellipses(map_estimate: MapEstimate, frame: str) -> Iterator[Marker]:
    """A flat disc that reaches three standard deviations about each landmark that is not exact."""
    for index in np.flatnonzero(map_estimate.landmarks.stddevs)[:MAX_LABELS].tolist():
        yield ellipse(index, map_estimate.landmarks.positions[index], map_estimate.covariances[index], frame)


def ellipse(index: int, position: ArrayLike, covariance: NDArray[np.float64], frame: str) -> Marker:
    variances, axes = np.linalg.eigh(covariance)
    across, along = (6.0 * np.sqrt(np.maximum(variances, 1e-12))).tolist()
    half_turn = 0.5 * math.atan2(axes[1, 1], axes[0, 1])
    marker = Marker(ns="covariances", id=index, type=Marker.CYLINDER, header=Header(frame_id=frame))
    marker.scale, marker.color = Vector3(x=along, y=across, z=0.01), ColorRGBA(r=1.0, g=0.6, a=0.3)
    x, y, z = np.nan_to_num(np.asarray(position)).tolist()
    marker.pose.position = Point(x=x, y=y, z=z)
    marker.pose.orientation = Quaternion(z=math.sin(half_turn), w=math.cos(half_turn))
    return marker
