"""What an operator can tell the filter. These are rare, so they run on rclpy's executor."""

from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseWithCovarianceStamped
from rclpy.node import Node
from std_srvs.srv import Empty
from transforms3d.euler import quat2euler

from kbf_localization.io.pipeline import Pipeline
from kbf_localization.models.axes import PLANAR_BLOCK


class Commands:
    def __init__(self, node: Node, pipeline: Pipeline, frame: str, lock: Lock) -> None:
        self._node, self._pipeline, self._frame, self._lock = node, pipeline, frame, lock
        self._subscriptions = [
            node.create_subscription(PoseWithCovarianceStamped, topic, self._set_pose, 10)
            for topic in ("initialpose", "set_pose")
        ]
        self._services = [
            self._service("reset", self._reset),
            self._service("reinitialize_global_localization", pipeline.localizer.search),
        ]

    def close(self) -> None:
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)
        for service in self._services:
            self._node.destroy_service(service)

    def _service(self, name: str, action: Callable[[], None]) -> Any:
        def serve(request: Empty.Request, response: Empty.Response) -> Empty.Response:
            with self._lock:
                action()
            self._node.get_logger().info(f"Done on request: {name}.")
            return response

        return self._node.create_service(Empty, name, serve)

    def _reset(self) -> None:
        self._pipeline.localizer.start_over()
        self._warn_if_odom_jumps()
        if self._pipeline.truth:
            self._pipeline.truth.reset()

    def _warn_if_odom_jumps(self) -> None:
        if not self._pipeline.settings.tied_to_map:
            self._node.get_logger().warning(f"No sensor ties the robot to a map, so its pose in {self._frame} jumps.")

    def _set_pose(self, message: PoseWithCovarianceStamped) -> None:
        point, turn, frame = message.pose.pose.position, message.pose.pose.orientation, message.header.frame_id
        quaternion = (turn.w, turn.x, turn.y, turn.z)
        covariance = np.reshape(message.pose.covariance, (6, 6))[PLANAR_BLOCK]
        if not covariance.any():  # unknown, not perfect
            covariance = np.diag(np.square(self._pipeline.settings.initial_pose_stddev))
        if frame.lstrip("/") not in ("", self._frame):
            fault = f"it is in the frame {frame!r}. Give it in {self._frame!r} (in RViz: Fixed Frame)"
        elif not (np.abs([point.x, point.y, *quaternion, *covariance.flat]) < 1e12).all() or not any(quaternion):
            fault = "it has a zero quaternion, or a value that is huge or not a number"
        elif np.linalg.eigvalsh(covariance).min() < -1e-9:
            fault = "its covariance has a negative variance"
        else:
            pose = np.array([point.x, point.y, quat2euler(quaternion)[2]])
            with self._lock:
                self._pipeline.localizer.set_pose(pose, covariance)
            self._node.get_logger().info("Pose set to x {:.3f}, y {:.3f}, yaw {:.3f}.".format(*pose))
            self._warn_if_odom_jumps()
            return
        self._node.get_logger().warning(f"A pose was ignored: {fault}.")
