"""The two kinds of detection message: to the tracker's rows, and back."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray
from rclpy.node import Node
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from kbf_localization.core.arrays import Array
from kbf_localization.io.messages.definitions import from_class
from kbf_localization.io.tf.buffer import STATIC, MovingTree, Sample
from kbf_localization.io.tf.static_tree import STATIC_TOPIC, transform_reader
from kbf_localization.nodes.common.pose_arrays import level_poses
from kbf_localization.nodes.common.rclpy_private import ALL_LATCHED, RawSubscription
from kbf_localization.nodes.tracker.markers import Shape
from kbf_localization.tracking.settings import UNSCORED

PIXEL = 0.001  # m, in the markers
MAX_CLASSES = 100_000


class Boxes:
    """A track goes out as its newest detection, with the filtered box and its id."""

    type_name, layout = "vision_msgs/msg/Detection2DArray", "centres"

    def __init__(self) -> None:
        self._classes: dict[str, int] = {}
        self._newest: dict[float, Any] = {}

    def listen(self) -> None:
        """Boxes stay in the image, and need no transforms."""

    def rows(self, message: Any, stamp: float) -> Any:
        if len(self._classes) > MAX_CLASSES:
            self._classes.clear()
        return [self._row(detection) for detection in message.detections]

    def header(self, received: Any) -> Header:
        return received.header

    def message(self, received: Any, tracks: Array) -> Any:
        before, self._newest = self._newest, {}
        for x, y, width, height, _, _, name, source, *_ in tracks.tolist():
            detection = self._newest[name] = received.detections[int(source)] if source >= 0 else before[name]
            detection.header, detection.id, box = received.header, f"{name:.0f}", detection.bbox
            box.center.position.x, box.center.position.y, box.size_x, box.size_y = x, y, width, height
        return type(received)(header=received.header, detections=list(self._newest.values()))

    def shapes(self, tracks: Array) -> Iterator[Shape]:
        for row in tracks:
            x, y, width, height, *_, vx, vy, _, _ = (PIXEL * row).tolist()
            yield Shape(int(row[6]), (x, y, 1.0), (width, height, PIXEL), (vx, vy, 0.0))

    def _row(self, detection: Any) -> list[float]:
        best = max((result.hypothesis for result in detection.results), key=lambda each: each.score, default=None)
        label = self._classes.setdefault(best.class_id if best else "", len(self._classes))
        score = best.score if best and best.score else UNSCORED  # 0 is a field that was never filled
        box = detection.bbox
        return [box.center.position.x, box.center.position.y, box.size_x, box.size_y, score, label]


class Points:
    """A track goes out as a pose in the map frame that faces the way it moves."""

    type_name, layout = "geometry_msgs/msg/PoseArray", "points"

    def __init__(self, node: Node, map_frame: str) -> None:
        self._frame, self._tree = map_frame, MovingTree()
        self._reader = transform_reader("tf2_msgs/msg/TFMessage", from_class(TFMessage), stamped=True)
        self._inboxes = [
            RawSubscription(node, TFMessage, STATIC_TOPIC, partial(self._read, True), ALL_LATCHED),
            RawSubscription(node, TFMessage, "/tf", partial(self._read, False)),
        ]

    def listen(self) -> None:
        for inbox in self._inboxes:
            inbox.deliver()

    def rows(self, message: PoseArray, stamp: float) -> Array | None:
        """None while the transform is not known."""
        points = np.reshape([(pose.position.x, pose.position.y, pose.position.z) for pose in message.poses], (-1, 3))
        if message.header.frame_id in ("", self._frame):
            return points
        transform = self._tree.lookup(self._frame, message.header.frame_id, stamp)
        return None if transform is None else points @ transform[:3, :3].T + transform[:3, 3]

    def header(self, received: PoseArray) -> Header:
        return Header(stamp=received.header.stamp, frame_id=self._frame)

    def message(self, received: PoseArray, tracks: Array) -> bytes:
        return level_poses(self.header(received), tracks[:, :3], np.arctan2(tracks[:, 8], tracks[:, 7]))

    def shapes(self, tracks: Array) -> Iterator[Shape]:
        return (Shape(int(row[5]), row[:3], (0.3, 0.3, 0.3), row[7:]) for row in tracks.tolist())

    def _read(self, static: bool, data: bytes, received: float) -> None:
        self._reader.read(data)
        for parent, child, *pose, seconds, nanoseconds in self._reader.items():
            self._tree.add(child, Sample(STATIC if static else seconds + nanoseconds / 1e9, parent, pose))
