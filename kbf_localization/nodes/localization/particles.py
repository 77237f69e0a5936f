"""`~/particles`, for RViz."""

from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import PoseArray
from rclpy.time import Time
from std_msgs.msg import Header

from kbf_localization.core.arrays import Array
from kbf_localization.core.thinning import at_most
from kbf_localization.nodes.common.outlets import Outlets
from kbf_localization.nodes.common.pose_arrays import level_poses

MOST_POSES = 300


class ParticlePublisher:
    """Built only when someone listens. When the particles are gone, one empty message clears them from the screen."""

    def __init__(self, outlets: Outlets, particles: Callable[[], Array | None], frame: str) -> None:
        self._particles, self._frame = particles, frame
        self._publisher = outlets.open(PoseArray, "~/particles", 1)
        self._showing = False

    def publish(self, stamp: float) -> None:
        if not self._publisher.get_subscription_count():
            return
        particles = self._particles()
        if particles is None and not self._showing:
            return
        self._showing = particles is not None
        shown = np.empty((0, 3)) if particles is None else at_most(MOST_POSES, particles)
        header = Header(frame_id=self._frame, stamp=Time(seconds=max(stamp, 0.0)).to_msg())
        self._publisher.publish(level_poses(header, shown[:, :2], shown[:, 2]))
