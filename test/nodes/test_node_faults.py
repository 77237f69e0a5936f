"""What goes wrong around a running node. Checks that do not disturb each other share a process."""

import math
from itertools import pairwise

import numpy as np
from ros_probe import seconds, stamp
from ros_robot import PARAMETERS, STEP, Robot, link, planar
from sensor_msgs.msg import Imu
from std_msgs.msg import Header
from std_srvs.srv import Empty
from test_node_finding import is_found
from test_node_tf import chain, estimate, newest
from tf2_msgs.msg import TFMessage

from kbf_localization.nodes.common.rclpy_private import LATCHED


def test_odom_needs_no_ranges_and_outlasts_a_reset(probe):
    robot = Robot(probe, parameters=PARAMETERS.replace("initial_pose: [0, 0.0, 0]", ""))
    robot.drive_until(lambda: len(robot.sent("base_link")) > 20, ranges=False)
    assert not robot.poses
    assert not robot.sent("odom")

    robot.drive_until(lambda: is_found(robot) and robot.sent("odom"))
    probe.call(Empty, "reset")
    robot.poses.clear()
    robot.drive_until(lambda: is_found(robot))
    robot.drive(5)
    local = [(seconds(e), *planar(e.transform.translation, e.transform.rotation)) for e in robot.sent("base_link")]
    assert math.hypot(*local[20][1:3]) > 0.5
    for (before, *a), (after, *b) in pairwise(local):
        assert math.dist(a[:2], b[:2]) < after - before + 2 * STEP
        assert abs(math.remainder(a[2] - b[2], math.tau)) < after - before + 2 * STEP


def test_a_loop_is_said_once_keeps_the_mounts_and_repeats_the_pass(probe):
    robot = Robot(probe, "-p", "sensors.uwb.frame:=tag")
    mount = link("base_link", "/tag", 0.0, 0.02, 0.0, 0.0)
    probe.publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[mount]))
    robot.drive_until(lambda: robot.ticks > 100 and probe.report("uwb").get("message") == "OK")
    passes = []
    for _ in range(2):
        robot.loop()
        robot.drive(100)
        passes.append([planar(each.pose.pose.position, each.pose.pose.orientation) for each in robot.poses[-90:]])
    assert np.allclose(*passes, atol=1e-6)
    probe.until(lambda: "jump 2" in probe.report("filter")["message"])
    assert "unknown_frame" not in probe.report("uwb").get("findings", "")
    assert probe.log.count("Time went back") == 1


def test_odd_frames_and_clocks_are_named_and_the_tree_stays_right(probe):
    robot = Robot(probe, parameters=PARAMETERS + "      imu: {kind: imu, topic: imu}\n")
    mount = link("base_link", "imu_link", 0.0, 0.0, 0.0, 0.0)
    probe.publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[mount]))
    imu, tf = probe.publisher(Imu, "imu"), probe.publisher(TFMessage, "/tf")

    def has_named_both():
        reading = Imu(header=Header(stamp=stamp(robot.now + 86400), frame_id="bot::imu_link::imu"))
        reading.angular_velocity.z = 0.5
        imu.publish(reading)
        tf.publish(TFMessage(transforms=[link("odom", "base_link", robot.now + 86400, 3.0, 4.0, 1.0)]))
        named = set(probe.report("imu").get("findings", "").split())
        return {"unknown_frame", "stamps_offset"} <= named and len(robot.sent("odom")) > 10

    robot.drive_until(has_named_both)
    for words in "'bot::imu_link::imu'", "nearest known is 'imu_link'", "sensors.imu.mount", "1.0 days) ahead":
        assert words in probe.report("imu")["message"]
    assert is_found(robot)
    assert np.allclose(chain(newest(robot, "odom", 0.1), robot.sent("base_link")[-1]), estimate(robot), atol=1e-6)

    rival = probe.publisher(TFMessage, "/tf")

    def has_given_way():
        rival.publish(TFMessage(transforms=[link("map", "odom", robot.now, 0.0, 0.0, 0.0)]))
        return "sends no transform" in probe.report("tf").get("message", "")

    robot.drive_until(has_given_way)
    probe.node.destroy_publisher(rival)
    robot.drive_until(lambda: "This node sends map→odom" in probe.report("tf")["message"])
