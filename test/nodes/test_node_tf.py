"""The node completes the TF tree, and the tree leads to its estimate."""

import math

import numpy as np
import pytest
from ros_probe import seconds
from ros_robot import STEP, Robot, link, planar
from tf2_msgs.msg import TFMessage

from kbf_localization.io.tf.ownership import findings, owned
from kbf_localization.nodes.common.rclpy_private import LATCHED
from kbf_localization.settings.schema import SensorSettings, Settings


def matrix(x, y, yaw):
    return np.array([[math.cos(yaw), -math.sin(yaw), x], [math.sin(yaw), math.cos(yaw), y], [0, 0, 1]])


def chain(*links):
    return np.linalg.multi_dot([matrix(*planar(each.transform.translation, each.transform.rotation)) for each in links])


def estimate(robot):
    pose = robot.poses[-1].pose.pose
    return matrix(*planar(pose.position, pose.orientation))


def newest(robot, child, lead=0.0):
    robot.probe.until(lambda: seconds(robot.sent(child)[-1]) > robot.now + lead - STEP / 2)
    return robot.sent(child)[-1]


def test_alone_it_sends_both_above_a_static_parent_and_goes_on_without_ranges(probe):
    robot = Robot(probe)
    footprint = link("base_footprint", "base_link", 0.0, 0.3, 0.0, 0.2)
    probe.publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[footprint]))
    robot.drive_until(lambda: robot.sent("odom"))
    robot.drive(100, ranges=False)

    upper, lower = newest(robot, "odom", 0.1), newest(robot, "base_footprint")
    assert np.allclose(chain(upper, lower, footprint), estimate(robot), atol=1e-9)
    assert np.allclose(np.diff([seconds(each) for each in robot.sent("odom")]), STEP)
    assert seconds(upper) - seconds(lower) == pytest.approx(0.1)
    assert not robot.sent("base_link")


def test_beside_a_wheel_driver_it_sends_only_the_correction(probe):
    robot = Robot(probe)
    robot.broadcast("base_link")
    robot.drive_until(lambda: robot.sent("odom"))
    for _ in range(2):  # read from /tf, and then from the odometry message that has proved the same
        robot.drive(5)
        since = matrix(0.01, 0.0, 0.005)  # the driver's stamps are 10 ms before the tick
        tree = chain(newest(robot, "odom", 0.1), newest(robot, "base_link")) @ since
        assert np.allclose(tree, estimate(robot), atol=2e-3)
        robot.drive_until(lambda: probe.node.count_subscribers("/tf") == 1)
    assert all(each.transform.translation.x > 2.9 for each in robot.sent("base_link")), "only the driver's"
    robot.drive_until(lambda: "This node sends map→odom. Another node sends odom→base_link." in probe.log)


def test_a_forced_conflict_is_named(probe):
    robot = Robot(probe, "-p", "publish_tf:=both")
    robot.broadcast("base_link")
    robot.drive_until(lambda: "conflict" in probe.report("tf").get("findings", ""))
    assert "also gives base_link a parent" in probe.report("tf")["message"]


@pytest.mark.parametrize(
    ("mode", "kind", "parents", "sent", "faults"),
    [
        ("auto", "odometry", {}, (False, True), []),
        ("auto", "range", {"odom": "map"}, (False, True), []),
        ("auto", "range", {"base_link": "wheel_odom"}, (False, False), ["other_parent"]),
        ("none", "range", {}, (False, False), []),
        ("odom_to_base", "range", {}, (False, True), []),
        ("map_to_odom", "range", {"odom": "map"}, (True, False), ["conflict"]),
        ("both", "odometry", {}, (False, True), ["no_map"]),
    ],
)
def test_ownership(mode, kind, parents, sent, faults):
    settings = Settings(sensors=(SensorSettings(name="s", kind=kind, topic="t"),), publish_tf=mode)
    assert owned(settings, "base_link", parents) == sent
    assert [finding.code for finding in findings(settings, "base_link", parents)[1:]] == faults
