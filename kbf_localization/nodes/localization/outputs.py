"""The estimate's topics. What nobody subscribes to is not built."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.serialization import serialize_message
from std_msgs.msg import Float64, Header, String
from transforms3d.quaternions import quat2mat

from kbf_localization.core.poses import IDENTITY, Pose, compose, invert
from kbf_localization.nodes.common.cdr_writer import pack_odometry, pack_pose
from kbf_localization.nodes.common.outlets import Outlets
from kbf_localization.nodes.common.rclpy_private import LATCHED, raw_sender
from kbf_localization.records.estimate import INITIALIZING, Estimate
from kbf_localization.settings.schema import Settings

QUEUE = QoSProfile(depth=100)  # reliable; one step of a coarse /clock brings several ticks at once
UNHEARD_POSE_PERIOD = 0.5  # s; the latched pose is kept this fresh for whoever subscribes later


class Output:
    """A publisher, and a serialised message to patch and `send`."""

    def __init__(self, create: Callable, topic: str, blank: Any, qos: QoSProfile = QUEUE) -> None:
        self.publisher = create(type(blank), topic, qos)
        self.message = bytearray(serialize_message(blank))
        self.send, self.listeners = raw_sender(self.publisher)


class Outputs:
    def __init__(self, node: Node, outlets: Outlets, settings: Settings) -> None:
        self._node = node
        self.frame = settings.map_frame if settings.tied_to_map else settings.odom_frame
        header, base = Header(frame_id=self.frame), settings.base_frame
        local = Odometry(header=Header(frame_id=settings.odom_frame), child_frame_id=base)
        self._filtered = Output(outlets.open, "odometry/filtered", Odometry(header=header, child_frame_id=base))
        self._local = Output(outlets.open, "odometry/local", local)
        self._pose = Output(outlets.open, "pose", PoseWithCovarianceStamped(header=header), LATCHED)
        self._nees = Output(outlets.open, "~/nees", Float64())
        self._status = Output(outlets.open, "~/status", String(), LATCHED)
        self._last_status = ""
        self._pose_stamp = -math.inf

    def publish(self, estimate: Estimate) -> None:
        if self._filtered.listeners():
            self._filtered.send(pack_odometry(self._filtered.message, estimate, False))
        if estimate.status == INITIALIZING:  # to Nav2, any pose means that the robot is localized
            return
        if abs(estimate.stamp - self._pose_stamp) >= UNHEARD_POSE_PERIOD or self._pose.listeners():
            self._pose_stamp = estimate.stamp
            self._pose.send(pack_pose(self._pose.message, estimate))

    def publish_local(self, estimate: Estimate, local_T_odom: Pose) -> None:
        if self._local.listeners():
            if local_T_odom is not IDENTITY:
                _move_local(estimate, invert(local_T_odom))
            self._local.send(pack_odometry(self._local.message, estimate, True))

    def publish_nees(self, nees: float | None) -> None:
        if nees is not None and self._nees.listeners():
            self._nees.publisher.publish(Float64(data=nees))

    def publish_status(self, status: str) -> None:
        if status != self._last_status:
            self._last_status = status
            self._status.publisher.publish(String(data=status))
            self._node.get_logger().info(f"Status: {status}")


def _move_local(estimate: Estimate, odom_T_local: Pose) -> None:
    turn = np.kron(np.eye(2), quat2mat(np.roll(odom_T_local[3:], 1)))
    estimate.local_pose = list(compose(odom_T_local, estimate.local_pose))
    estimate.local_covariance = (turn @ np.reshape(estimate.local_covariance, (6, 6)) @ turn.T).ravel().tolist()
