"""What the Localizer believes at one moment."""

INITIALIZING = "initializing"
TRACKING = "tracking"
DEAD_RECKONING = "dead_reckoning"
UNCERTAIN = "uncertain"
LOST = "lost"


class Estimate:
    """The base's pose and twist, laid out as in `nav_msgs/Odometry`.

    Poses are x y z qx qy qz qw, and covariances are 6 × 6 by rows. `pose` is in the map frame when a sensor
    ties it to the map; `local_pose` is in the odom frame and never jumps. `angles` are `pose`'s roll, pitch and
    yaw. `stamp` is on the sensors' header clock.
    """

    pose: list[float]
    covariance: list[float]
    twist: list[float]
    twist_covariance: list[float]
    local_pose: list[float]
    local_covariance: list[float]
    angles: list[float]

    def __init__(self, stamp: float, status: str) -> None:
        self.stamp = stamp
        self.status = status


def planar_pose(estimate: Estimate) -> tuple[float, float, float]:
    """x, y and yaw."""
    return estimate.pose[0], estimate.pose[1], estimate.angles[2]
