"""A planar base stands on the floor, which is at z = 0, wherever its `base_frame` is."""

import math

import pytest
from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from ros_robot import Robot, link
from sensor_msgs.msg import NavSatFix
from test_node_tf import newest
from tf2_msgs.msg import TFMessage

from kbf_localization.nodes.common.rclpy_private import LATCHED


def above(parent, child, z):
    return link(parent, child, 0.0, 0.0, 0.0, 0.0, z)


@pytest.mark.parametrize(
    ("tree", "driver", "root", "heights"),
    [
        ([above("base_footprint", "base_link", 0.15)], False, "base_footprint", (0.0, 0.0)),
        ([above("base_footprint", "base_link", 0.15)], True, "base_footprint", (0.0, 0.0)),
        ([above("ground", "chassis", 0.25), above("chassis", "base_link", -0.1)], False, "ground", (0.0, 0.0)),
        ([above("base_link", "base_footprint", -0.15)], True, "base_link", (0.15, 0.0)),
    ],
    ids=["alone", "beside a driver", "two links", "footprint as a child"],
)
def test_the_floor_is_at_zero_in_every_output(probe, tree, driver, root, heights):
    """`heights` are those of map→odom and odom→root."""
    static = probe.node.create_publisher(TFMessage, "/tf_static", LATCHED)
    static.publish(TFMessage(transforms=tree))
    robot = Robot(probe, "-p", "datum:=[48, 11, 500]")
    poses, fixes = probe.listen(PoseWithCovarianceStamped, "pose"), probe.listen(NavSatFix, "gps/filtered")
    local = probe.listen(Odometry, "odometry/local")
    if driver:
        robot.broadcast(root)
    robot.drive_until(lambda: robot.sent("odom") and robot.sent(root) and poses and fixes and (driver or local))
    robot.drive(10)

    sent = newest(robot, "odom", 0.1), newest(robot, root)
    assert [each.transform.translation.z for each in sent] == pytest.approx(heights, abs=1e-9)
    for message in robot.poses[-1], poses[-1], *local[-1:]:
        assert message.pose.pose.position.z == pytest.approx(0.15)
    assert fixes[-1].altitude == pytest.approx(500.15, abs=1e-3)
    place = robot.poses[-1].pose.pose.position
    assert math.dist((place.x, place.y), robot.place) < 0.05
