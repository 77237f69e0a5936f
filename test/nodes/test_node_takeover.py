"""A wheel driver that starts after the node does not move the robot in the map."""

import math

import numpy as np
import pytest
from nav_msgs.msg import Odometry
from ros_probe import seconds, stamp
from ros_robot import ANCHORS, LAG, STEP, Robot, link, planar
from sensor_msgs.msg import Range
from std_msgs.msg import Header
from test_node_tf import chain, estimate, matrix, newest
from tf2_msgs.msg import TFMessage

from kbf_localization.nodes.common.rclpy_private import LATCHED

ORIGIN = np.eye(3)


def stand_without_wheels(robot, seed):
    """Noisy ranges alone make the filter's speed wander."""
    random = np.random.default_rng(seed)

    def sense(at):
        for name, anchor in ANCHORS.items():
            distance = math.hypot(*anchor) + random.normal(0.0, 0.1)
            robot.ranges.publish(Range(header=Header(stamp=stamp(at), frame_id=name), range=distance))

    robot.stand(sense, lambda: len(robot.sent("odom")) > 100)
    return sense


def as_matrix(transform):
    return matrix(*planar(transform.transform.translation, transform.transform.rotation))


@pytest.mark.parametrize(("node", "frame"), [("ekf_node", "base_link"), ("ukf_node", "base_footprint")])
def test_a_driver_that_starts_at_its_origin_finds_the_base_there(probe, node, frame):
    """Not even the map→odom that was post-dated before it spoke is wrong. It may bring the static tree along."""
    robot = Robot(probe, node=node)
    sense_ranges = stand_without_wheels(robot, 1)
    assert np.allclose(chain(newest(robot, "odom", 0.1), link("odom", frame, 0, 0.0, 0.0, 0.0)), estimate(robot))
    assert all(np.allclose(as_matrix(each), ORIGIN) for each in robot.sent("base_link"))

    robot.broadcast(frame)
    if frame != "base_link":
        footprint = link(frame, "base_link", 0.0, 0.0, 0.0, 0.0, z=0.15)
        probe.publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[footprint]))

    def sense(at):
        sense_ranges(at)
        robot.driver.publish(TFMessage(transforms=[reported := link("odom", frame, at, 0.0, 0.0, 0.0)]))
        robot.wheels.publish(Odometry(header=reported.header, child_frame_id=frame))

    robot.stand(sense, lambda: f"This node sends map→odom. Another node sends odom→{frame}." in probe.log)
    assert np.allclose(as_matrix(newest(robot, "odom", 0.1)), estimate(robot), atol=0.02)
    assert robot.sent("odom")[-1].transform.translation.z == pytest.approx(0.0)


def test_wheels_that_send_no_transform_carry_on_from_the_origin(probe):
    robot = Robot(probe)
    local = probe.listen(Odometry, "odometry/local")
    sense_ranges = stand_without_wheels(robot, 2)
    before = len(robot.sent("base_link"))

    def sense(at):  # until both ends of the topic have met, any message may be lost
        sense_ranges(at)
        robot.wheels.publish(Odometry(header=Header(stamp=stamp(at), frame_id="odom"), child_frame_id="base_link"))

    robot.stand(sense, lambda: int(probe.report("wheels").get("fused", 0)))
    robot.drive(40)
    lower = newest(robot, "base_link")
    assert np.allclose(chain(newest(robot, "odom", 0.1), lower), estimate(robot), atol=1e-9)
    path = np.array([planar(each.transform.translation, each.transform.rotation) for each in robot.sent("base_link")])
    path[:, 2] = np.angle(np.exp(1j * path[:, 2]))  # q and -q are one rotation
    assert np.allclose(path[:before], 0.0) and np.abs(np.diff(path, axis=0)).max() < 1.5 * STEP
    assert path[-1, 2] - path[-41, 2] == pytest.approx(1.0, abs=0.02)
    pose = probe.until(lambda: local and seconds(local[-1]) == seconds(lower) and local[-1].pose.pose)
    assert np.allclose(matrix(*planar(pose.position, pose.orientation)), as_matrix(lower), atol=1e-9)


@pytest.mark.parametrize("lead", [0.0, 0.2])
def test_a_driver_with_an_origin_of_its_own_is_followed_from_its_first_transform(probe, lead):
    """Some drivers post-date their transforms."""
    robot = Robot(probe)
    robot.drive_until(lambda: robot.sent("odom") and robot.ticks > 20)
    driver, reports = probe.publisher(TFMessage, "/tf"), len(probe.reports)
    probe.until(lambda: len(probe.reports) > reports + 1)  # by then the two ends have met
    first = link("odom", "base_link", robot.now + STEP - LAG + lead, 7.0, 3.0, 1.0)
    driver.publish(TFMessage(transforms=[first]))
    probe.until(lambda: first in robot.sent("base_link"))
    robot.drive(1)
    assert np.allclose(chain(newest(robot, "odom", 0.1), first), estimate(robot), atol=0.02)
    assert robot.sent("base_link")[-1] == first
