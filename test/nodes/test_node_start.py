"""What a node publishes before it knows its heading, and the poses that it can be given."""

import math
import time

import numpy as np
import pytest
from geometry_msgs.msg import Point, PoseWithCovarianceStamped, Quaternion
from nav_msgs.msg import Odometry
from ros_probe import TIMEOUT, stamp
from ros_robot import ANCHORS, PARAMETERS, Robot, planar
from sensor_msgs.msg import NavSatFix, NavSatStatus, Range
from std_msgs.msg import Header, String
from transforms3d.euler import euler2quat, quat2euler

from kbf_localization.nodes.common.rclpy_private import LATCHED

NO_START = PARAMETERS.replace("initial_pose: [0, 0.0, 0]", "")


def stand_still(robot, ticks, fixes=None):
    """At the origin, for so many estimates more."""

    def sense(at):
        if robot.wheels:
            robot.wheels.publish(Odometry(header=Header(stamp=stamp(at)), child_frame_id="base_link"))
        if fixes:
            header = Header(stamp=stamp(at), frame_id="base_link")
            fixes.publish(NavSatFix(header=header, status=NavSatStatus(status=0), latitude=48.0, longitude=11.0))
        for name, anchor in ANCHORS.items() if not fixes else ():
            robot.ranges.publish(Range(header=Header(stamp=stamp(at), frame_id=name), range=math.hypot(*anchor)))

    end = len(robot.poses) + ticks
    robot.stand(sense, lambda: len(robot.poses) >= end)


def pose_message(x, y, z, roll, pitch, yaw, variances=(0.0,) * 6):
    message = PoseWithCovarianceStamped()
    message.pose.pose.position = Point(x=x, y=y, z=z)
    message.pose.pose.orientation = Quaternion(**dict(zip("wxyz", euler2quat(roll, pitch, yaw), strict=True)))
    message.pose.covariance = np.diag(variances).ravel()
    return message


@pytest.mark.parametrize(("node", "gnss"), [("ekf_node", False), ("mcl_node", False), ("ukf_node", True)])
def test_a_parked_robot_gives_only_its_position_until_the_heading_is_known(probe, node, gnss):
    robot = Robot(probe, node=node, parameters=NO_START + "      gps: {kind: gnss, topic: fix}\n" * gnss)
    fixes = probe.publisher(NavSatFix, "fix") if gnss else None
    poses = probe.listen(PoseWithCovarianceStamped, "pose", LATCHED)
    status = probe.listen(String, f"{node}/status", LATCHED)
    stand_still(robot, 60, fixes=fixes)
    robot.stand(lambda _: None, lambda: robot.sent("base_link") and status)
    stand_still(robot, 20, fixes=fixes)
    place = robot.poses[-1].pose.pose.position
    assert math.hypot(place.x, place.y) < 0.3
    assert ({each.data for each in status}, poses, robot.sent("odom")) == ({"initializing"}, [], [])

    if gnss:
        probe.publisher(PoseWithCovarianceStamped, "initialpose").publish(pose_message(0.0, 0.0, 0.0, 0.0, 0.0, 2.0))
        probe.until(lambda: "Pose set" in probe.log)
        stand_still(robot, 5, fixes=fixes)
    else:
        robot.drive_until(lambda: poses and robot.sent("odom"))
    probe.until(lambda: poses and robot.sent("odom") and status[-1].data == "tracking")
    yaw = planar(poses[-1].pose.pose.position, poses[-1].pose.pose.orientation)[2]
    assert abs(math.remainder(yaw - (2.0 if gnss else robot.ticks / 40), math.tau)) < 0.5


def test_a_lone_tag_is_localized_without_a_heading(probe):
    robot = Robot(probe, parameters=NO_START.replace("wheels: {kind: odometry, topic: odom}", ""))
    poses = probe.listen(PoseWithCovarianceStamped, "pose", LATCHED)
    deadline = time.monotonic() + TIMEOUT  # the node listens to /tf for a while of wall time
    while not (poses and robot.sent("odom")):
        assert time.monotonic() < deadline, probe.log
        stand_still(robot, 5)
    assert math.hypot(poses[-1].pose.pose.position.x, poses[-1].pose.pose.position.y) < 0.3


def place_after(robot, publisher, message):
    """The six values and variances that a pose leaves, while no sensor speaks."""
    count = robot.probe.log.count("Pose set")
    publisher.publish(message)
    robot.probe.until(lambda: robot.probe.log.count("Pose set") > count)
    end = len(robot.poses) + 1
    robot.stand(lambda _: None, lambda: len(robot.poses) >= end)
    at, turn = robot.poses[-1].pose.pose.position, robot.poses[-1].pose.pose.orientation
    return (at.x, at.y, at.z, *quat2euler((turn.w, turn.x, turn.y, turn.z))), robot.poses[-1].pose.covariance[::7]


@pytest.mark.parametrize(("node", "topic"), [("ekf_node", "set_pose"), ("ukf_node", "initialpose")])
def test_a_spatial_base_takes_all_six_axes(probe, node, topic):
    robot = Robot(probe, "-p", "motion:=spatial", "-p", "initial_pose_stddev:=[1, 1, 2, 0.1, 0.1, 0.2]", node=node)
    publisher = probe.publisher(PoseWithCovarianceStamped, topic)
    stand_still(robot, 10)
    for given, stated, height_variance in (
        ((1.0, 2.0, 3.0, 0.3, -0.2, 1.0), (0.1, 0.1, 0.5, 0.01, 0.01, 0.01), 0.5),
        ((-1.0, 0.0, -2.0, -0.1, 0.4, -2.0), (0.0,) * 6, 4.0),
    ):
        pose, variances = place_after(robot, publisher, pose_message(*given, stated))
        assert pose == pytest.approx(given, abs=0.02)
        assert variances[2] == pytest.approx(height_variance, abs=0.1)

    from_rviz = pose_message(4.0, 5.0, 0.0, 0.0, 0.0, 0.5, (0.25, 0.25, 0.0, 0.0, 0.0, 0.07))
    assert place_after(robot, publisher, from_rviz)[0] == pytest.approx((4.0, 5.0, -2.0, -0.1, 0.4, 0.5), abs=0.03)
    publisher.publish(pose_message(0.0, 0.0, math.nan, 0.0, 0.0, 0.0))
    probe.until(lambda: "not a number" in probe.log)


def test_a_planar_base_takes_x_y_and_yaw_and_heeds_nothing_else(probe):
    robot = Robot(probe, "-p", "initial_pose_stddev:=[1, 1, 2, 0.1, 0.1, 0.2]")
    publisher = probe.publisher(PoseWithCovarianceStamped, "set_pose")
    stand_still(robot, 10)
    unused = (0.0, 0.0, 1e308, math.nan, -1.0, 0.0)
    pose, variances = place_after(robot, publisher, pose_message(1.0, 2.0, math.nan, 0.3, -0.2, 1.0, unused))
    assert pose == pytest.approx((1.0, 2.0, 0.0, 0.0, 0.0, 1.0), abs=0.02)
    assert variances[[0, 1, 5]] == pytest.approx((1.0, 1.0, 0.04), rel=0.2)
