"""What an operator can tell the filter. These are rare, so they run on rclpy's executor."""

from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseWithCovariance, PoseWithCovarianceStamped
from numpy.typing import NDArray
from rclpy.node import Node
from std_srvs.srv import Empty
from transforms3d.euler import quat2euler

from kbf_localization.core.arrays import Array
from kbf_localization.core.axes import PLANAR_AXES
from kbf_localization.registry import POSE_AXES
from kbf_localization.runtime.pipeline import Pipeline

POSE_TOPICS = ("initialpose", "set_pose")


class Commands:
    def __init__(self, node: Node, pipeline: Pipeline, frame: str, lock: Lock) -> None:
        self._node, self._pipeline, self._frame, self._lock = node, pipeline, frame, lock
        self._subscriptions = [
            node.create_subscription(PoseWithCovarianceStamped, topic, self._set_pose, 10) for topic in POSE_TOPICS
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
        axes, covariance = self._stated(message.pose)
        position = np.array([point.x, point.y, point.z])[axes[axes < 3]]
        if frame.lstrip("/") not in ("", self._frame):
            fault = f"it is in the frame {frame!r}. Give it in {self._frame!r} (in RViz: Fixed Frame)"
        elif not (np.abs([*position, *quaternion, *covariance.flat]) < 1e12).all() or not any(quaternion):
            fault = "it has a zero quaternion, or a value that is huge or not a number"
        elif np.linalg.eigvalsh(covariance).min() < -1e-9:
            fault = "its covariance has a negative variance"
        else:
            pose = np.array([point.x, point.y, point.z, *quat2euler(quaternion)])[axes]
            with self._lock:
                self._pipeline.localizer.set_pose(pose, covariance)
            values = ", ".join(f"{POSE_AXES[axis]} {value:.3f}" for axis, value in zip(axes, pose, strict=True))
            self._node.get_logger().info(f"Pose set to {values}.")
            self._warn_if_odom_jumps()
            return
        self._node.get_logger().warning(f"A pose was ignored: {fault}.")

    def _stated(self, given: PoseWithCovariance) -> tuple[NDArray[np.int_], Array]:
        """The axes that a pose sets, and their covariance. RViz's is flat: it says nothing of z, roll and pitch."""
        settings, covariance = self._pipeline.settings, np.reshape(given.covariance, (6, 6))
        turn = given.pose.orientation
        flat = covariance.any() and not any((given.pose.position.z, turn.x, turn.y, *covariance.diagonal()[2:5]))
        axes = PLANAR_AXES if flat or settings.motion == "planar" else np.arange(6)
        usual = np.array(settings.initial_pose_variances)
        covariance = covariance + np.diag(usual * (covariance.diagonal() == 0))  # unknown, not perfect
        return axes, covariance[np.ix_(axes, axes)]
