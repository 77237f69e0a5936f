"""`~/true_pose`: the ground truth in one type and frame for RViz, whatever its own topic has."""

import math

from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from rclpy.time import Time
from std_msgs.msg import Header

from kbf_localization.diagnostics.ground_truth import GroundTruthEvaluator
from kbf_localization.nodes.common.outlets import Outlets


class TruePose:
    def __init__(self, outlets: Outlets, frame: str) -> None:
        self._frame, self._stamp = frame, math.nan
        self._publisher = outlets.open(PoseStamped, "~/true_pose", 1)

    def publish(self, truth: GroundTruthEvaluator) -> None:
        if not truth.samples or truth.stamp == self._stamp or not self._publisher.get_subscription_count():
            return
        self._stamp = truth.stamp
        x, y, z, qx, qy, qz, qw = truth.true_pose
        turn = Quaternion(x=qx, y=qy, z=qz, w=qw) if math.isfinite(qx + qy + qz + qw) else Quaternion()
        pose = Pose(position=Point(x=x, y=y, z=z if math.isfinite(z) else 0.0), orientation=turn)
        header = Header(frame_id=self._frame, stamp=Time(seconds=max(truth.stamp, 0.0)).to_msg())
        self._publisher.publish(PoseStamped(header=header, pose=pose))
