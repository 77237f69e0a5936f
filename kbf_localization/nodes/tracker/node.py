"""`tracker_node`: `detections` in, `tracks` and `~/markers` out."""

import time
from collections import deque
from functools import partial
from threading import Thread
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from visualization_msgs.msg import MarkerArray

from kbf_localization.errors import InputError
from kbf_localization.io.messages.definitions import message_class
from kbf_localization.nodes.common.arguments import Arguments
from kbf_localization.nodes.common.outlets import Outlets
from kbf_localization.nodes.common.parameters import declare_plain
from kbf_localization.nodes.common.rclpy_private import RawSubscription, as_objects, published_types
from kbf_localization.nodes.tracker.markers import track_markers
from kbf_localization.nodes.tracker.messages import Boxes, Points
from kbf_localization.tracking.settings import TrackerSettings
from kbf_localization.tracking.tracker import Tracker

RECENT = QoSProfile(depth=30, reliability=ReliabilityPolicy.BEST_EFFORT)  # matches any publisher
INPUTS = {Boxes.type_name: "boxes", Points.type_name: "points"}
LONGEST_WAIT, TF_POLL = 0.1, 0.005  # s
TF_PATIENCE = 1.0  # s
QUIET = 5.0  # s without detections before a warning, and between two warnings of a kind


class TrackerNode(Node):
    def __init__(self, arguments: Arguments) -> None:
        super().__init__("tracker_node")
        self._settings = declare_plain(self, TrackerSettings, arguments)
        self._topic = self.resolve_topic_name("detections")
        self._outlets = Outlets(self, ["detections"])
        self._markers = self._outlets.open(MarkerArray, "~/markers", 10)
        self._kind: Boxes | Points | None = None
        self._waiting: deque[tuple[float, Any]] = deque()
        self._heard = time.monotonic()
        self._warned: dict[str, float] = {}
        self._rare_work = SingleThreadedExecutor()
        self._rare_work.add_node(self)
        self._server = Thread(target=self._rare_work.spin, daemon=True)

    def start(self) -> None:
        self._server.start()
        if self._settings.input != "auto":
            self._connect(self._settings.input)

    def step(self) -> None:
        if self._kind is not None:
            self._inbox.wait(TF_POLL if self._waiting else LONGEST_WAIT)
            self._inbox.deliver()
            self._kind.listen()
            self._track_waiting(self._kind)
        elif offered := [INPUTS[name] for name in published_types(self, "detections") if name in INPUTS]:
            self._connect(offered[0])
        else:
            time.sleep(LONGEST_WAIT)
        if time.monotonic() - self._heard > QUIET:
            wanted = self._kind.type_name if self._kind else " or ".join(INPUTS)
            found = ", ".join(published_types(self, "detections")) or "no publisher"
            self._warn("silence", f"No {wanted} on {self._topic}, which has {found}. Check the detector and the remap.")

    def stop(self) -> None:
        self._rare_work.shutdown()
        self._server.join()
        self.destroy_node()

    def _connect(self, name: str) -> None:
        self._kind = Boxes() if name == "boxes" else Points(self, self._settings.map_frame)
        self._tracker = Tracker(self._kind.layout, self._settings)
        message_type = message_class(self._kind.type_name)
        self._tracks = self._outlets.open(message_type, "tracks", 10)
        feed = as_objects(message_type, self._receive, partial(self._warn, "unreadable"))
        self._inbox = RawSubscription(self, message_type, "detections", feed, RECENT)
        self.get_logger().info(f"Tracking {name} from {self._topic}.")

    def _receive(self, message: Any) -> None:
        self._heard = time.monotonic()
        if not (message.header.stamp.sec or message.header.stamp.nanosec):
            self._warn("unstamped", "Detections have no stamp, so their time of arrival is used. Stamp them.")
            message.header.stamp = self.get_clock().now().to_msg()
        self._waiting.append((self._heard, message))

    def _track_waiting(self, kind: Boxes | Points) -> None:
        """Frames wait, in order, for the transform at their stamp."""
        while self._waiting:
            received, message = self._waiting[0]
            stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
            rows = kind.rows(message, stamp)
            if rows is None and time.monotonic() - received < TF_PATIENCE:
                return
            self._waiting.popleft()
            if rows is None:
                link = f"from {message.header.frame_id} to {self._settings.map_frame} at {stamp:.3f}"
                self._warn("tf", f"Dropped a frame: no transform {link}. Check TF and the stamps, or set map_frame.")
            else:
                self._track(kind, message, stamp, rows)

    def _track(self, kind: Boxes | Points, message: Any, stamp: float, rows: Any) -> None:
        invalid, gap = self._tracker.detections.invalid, abs(stamp - self._tracker.stamp)
        try:
            tracks = self._tracker.update(stamp, rows)
        except InputError as error:
            self._warn("frame", f"Dropped a frame: {error}")
            return
        if self._settings.timeout < gap < float("inf"):
            self._warn("gap", f"Two frames were {gap:.1f} s apart, which ends all tracks. If usual, raise timeout.")
        if self._tracker.detections.invalid > invalid:
            self._warn("invalid", "Ignored detections that are not finite or have no area. Check the detector.")
        self._tracks.publish(kind.message(message, tracks))
        if self._markers.get_subscription_count():
            self._markers.publish(track_markers(kind.header(message), kind.shapes(tracks)))

    def _warn(self, cause: str, text: str) -> None:
        if time.monotonic() - self._warned.get(cause, -QUIET) >= QUIET:
            self._warned[cause] = time.monotonic()
            self.get_logger().warning(text)
