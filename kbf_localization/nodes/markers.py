"""The map, for RViz."""

import numpy as np
from geometry_msgs.msg import Point, Vector3
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from kbf_localization.models.landmarks import Landmarks
from kbf_localization.nodes.inbox import LATCHED

MAX_LABELS = 200  # RViz crawls with thousands of texts


class LandmarkMarkers:
    """Built only when a subscriber comes."""

    def __init__(self, node: Node, landmarks: Landmarks, frame: str) -> None:
        self._node, self._landmarks, self._frame = node, landmarks, frame
        self._publisher = node.create_publisher(MarkerArray, "~/landmarks", LATCHED)
        self._listeners = 0

    def publish(self) -> None:
        before, self._listeners = self._listeners, self._publisher.get_subscription_count()
        if self._listeners > before:  # sent again, since a volatile subscriber gets nothing latched
            self._publisher.publish(landmark_markers(self._landmarks, self._frame))

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)


def landmark_markers(landmarks: Landmarks, frame: str) -> MarkerArray:
    positions = np.nan_to_num(landmarks.positions).tolist()
    shared = {"header": Header(frame_id=frame), "scale": Vector3(x=0.3, y=0.3, z=0.3)}
    markers = [Marker(ns="landmarks", type=Marker.SPHERE_LIST, color=ColorRGBA(r=1.0, g=0.6, a=1.0), **shared)]
    markers[0].points = [Point(x=x, y=y, z=z) for x, y, z in positions]
    white = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
    for index, (name, (x, y, z)) in enumerate(zip(landmarks.ids[:MAX_LABELS], positions, strict=False)):
        markers.append(Marker(ns="ids", id=index, type=Marker.TEXT_VIEW_FACING, text=name, color=white, **shared))
        markers[-1].pose.position = Point(x=x, y=y, z=z + 0.4)
    return MarkerArray(markers=markers)
