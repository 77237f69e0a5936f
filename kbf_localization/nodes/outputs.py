"""The estimate's topics. What nobody subscribes to is not built."""

import math
from typing import Any

from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.serialization import serialize_message
from std_msgs.msg import Float64, Header, String

from kbf_localization.fusion.estimate import Estimate
from kbf_localization.models.settings import Settings
from kbf_localization.nodes.inbox import LATCHED, raw_sender
from kbf_localization.nodes.wire import pack_odometry, pack_pose

QUEUE = QoSProfile(depth=100)  # reliable; one step of a coarse /clock brings several ticks at once
UNHEARD_POSE_PERIOD = 0.5  # s; the latched pose is kept this fresh for whoever subscribes later


class Channel:
    """A publisher, and a serialised message to patch and `send`."""

    def __init__(self, node: Node, topic: str, blank: Any, qos: QoSProfile = QUEUE) -> None:
        self.publisher = node.create_publisher(type(blank), topic, qos)
        self.message = bytearray(serialize_message(blank))
        self.send, self.listeners = raw_sender(self.publisher)


class Outputs:
    def __init__(self, node: Node, settings: Settings) -> None:
        self._node = node
        self.frame = settings.map_frame if settings.tied_to_map else settings.odom_frame
        header, base = Header(frame_id=self.frame), settings.base_frame
        local = Odometry(header=Header(frame_id=settings.odom_frame), child_frame_id=base)
        self._filtered = Channel(node, "odometry/filtered", Odometry(header=header, child_frame_id=base))
        self._local = Channel(node, "odometry/local", local)
        self._pose = Channel(node, "pose", PoseWithCovarianceStamped(header=header), LATCHED)
        self._nees = Channel(node, "~/nees", Float64())
        self._status = Channel(node, "~/status", String(), LATCHED)
        self._last_status = ""
        self._pose_stamp = -math.inf

    def publish(self, estimate: Estimate) -> None:
        if self._filtered.listeners():
            self._filtered.send(pack_odometry(self._filtered.message, estimate, False))
        if abs(estimate.stamp - self._pose_stamp) >= UNHEARD_POSE_PERIOD or self._pose.listeners():
            self._pose_stamp = estimate.stamp
            self._pose.send(pack_pose(self._pose.message, estimate))

    def publish_local(self, estimate: Estimate) -> None:
        if self._local.listeners():
            self._local.send(pack_odometry(self._local.message, estimate, True))

    def publish_nees(self, nees: float | None) -> None:
        if nees is not None and self._nees.listeners():
            self._nees.publisher.publish(Float64(data=nees))

    def publish_status(self, status: str) -> None:
        if status != self._last_status:
            self._last_status = status
            self._status.publisher.publish(String(data=status))
            self._node.get_logger().info(f"Status: {status}")

    def close(self) -> None:
        for channel in (self._filtered, self._local, self._pose, self._nees, self._status):
            self._node.destroy_publisher(channel.publisher)
