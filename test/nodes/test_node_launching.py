"""Live nodes, wired as the launch files wire them."""

import math

import pytest
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from ros_probe import seconds, stamp
from ros_robot import LAG, PARAMETERS, Robot, link, write_files
from tf2_msgs.msg import TFMessage

from kbf_localization.nodes.common.rclpy_private import ALL_LATCHED
from kbf_localization.runtime.launching import LaunchedNode, nav2_remappings

UNTIED = PARAMETERS.replace("uwb:", "# uwb:")


def with_keys(parameters, *lines):
    return parameters + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(("wheels", "slam"), [("odom", "slam_pose"), ("odometry/filtered", "pose")])
def test_under_nav2_it_reads_the_local_filter_and_publishes_beside_it(probe, wheels, slam):
    parameters = with_keys(UNTIED.replace("topic: odom", f"topic: {wheels}"), f"  slam: {{kind: pose, topic: {slam}}}")
    given = {"params_file": write_files(probe.folder, parameters), "filter": "ekf", "namespace": "r1"}
    rules = [("__node", "amcl"), ("__ns", "/r1"), *nav2_remappings(LaunchedNode.load(given, "amcl"))]
    words = [word for rule in rules for word in ("-r", ":=".join(rule))]
    probe.start("ekf_node", "--params-file", given["params_file"], *words)
    probe.publisher(Odometry, f"/r1/{wheels}")
    probe.publisher(PoseWithCovarianceStamped, f"/r1/{slam}")
    probe.until(lambda: probe.reports and "amcl" in probe.node.get_node_names())

    def published():
        return dict(probe.node.get_publisher_names_and_types_by_node("amcl", "/r1")).keys()

    probe.until(lambda: {"/r1/amcl_pose", "/r1/amcl/odometry/filtered", "/r1/tf"} <= published())
    assert not published() & {"/r1/odometry/filtered", "/r1/odometry/local", "/r1/pose"}


@pytest.mark.parametrize(
    ("parameters", "passed"),
    [
        (PARAMETERS, {"base_footprint", "wheel", "dock"}),
        (with_keys(PARAMETERS, "publish_tf: both"), {"wheel", "dock"}),
        (with_keys(PARAMETERS, "publish_tf: none"), {"odom", "base_footprint", "wheel", "dock"}),
        (UNTIED, {"odom", "wheel", "dock"}),
    ],
    ids=["auto", "both", "none", "no map"],
)
def test_the_relay_passes_every_transform_but_those_of_the_node(probe, parameters, passed):
    probe.start("tf_relay", "-p", f"params_file:={write_files(probe.folder, parameters)}", "-p", "filter:=ekf")
    moving, fixed = probe.listen(TFMessage, "/tf"), probe.listen(TFMessage, "/tf_static", ALL_LATCHED)
    player, static = (
        probe.publisher(TFMessage, "/recorded/tf"),
        probe.publisher(TFMessage, "/recorded/tf_static", ALL_LATCHED),
    )
    pairs = [("/map", "/odom"), ("odom", "base_footprint"), ("base_link", "wheel"), ("odom", "dock")]
    links = [link(parent, child, 1.0, 1.0, 2.0, 0.3) for parent, child in pairs]
    expected = [each for each in links if each.child_frame_id.lstrip("/") in passed]
    probe.node.create_timer(0.02, lambda: player.publish(TFMessage(transforms=links)))
    probe.until(lambda: moving)
    assert all(each in expected for each in moving[0].transforms)  # even before the static tree is known

    mounts = [link("base_footprint", "base_link", 0.0, 0.0, 0.0, 0.0), link("base_link", "imu", 0.0, 0.1, 0.0, 0.0)]
    for each in [*mounts, links[0]]:
        static.publish(TFMessage(transforms=[each]))
    probe.until(lambda: fixed and fixed[-1].transforms == mounts + links[:1] * ("odom" in passed))
    probe.until(lambda: moving[-1].transforms == expected)


def test_through_the_relay_the_node_sends_map_to_odom_over_the_recorded_wheels(probe):
    robot = Robot(probe)
    probe.start("tf_relay", "-p", f"params_file:={probe.folder / 'params.yaml'}", "-p", "filter:=ekf")
    robot.driver_frame, robot.driver = "base_link", probe.publisher(TFMessage, "/recorded/tf")
    stale = TFMessage(transforms=[link("map", "odom", 100.0, 50.0, 50.0, 0.0)])
    probe.node.create_timer(0.02, lambda: robot.driver.publish(stale))
    robot.drive_until(lambda: len(robot.sent("odom")) > 20 and "Another" in probe.report("tf").get("message", ""))
    assert probe.report("tf")["message"] == "This node sends map→odom. Another node sends odom→base_link."
    assert stale.transforms[0] not in robot.sent("odom")
    shift = robot.sent("odom")[-1].transform.translation
    assert math.dist((shift.x, shift.y), (-3.0, 7.0)) < 0.2


@pytest.mark.parametrize("kind", [Odometry, PoseStamped, PoseWithCovarianceStamped])
def test_the_truth_reaches_rviz_in_one_type_and_frame(probe, kind):
    truth, shown = probe.node.create_publisher(kind, "mocap", 10), probe.listen(PoseStamped, "ekf_node/true_pose")
    robot, message = Robot(probe, "-p", "ground_truth:=mocap"), kind()
    pose = getattr(message.pose, "pose", message.pose)
    message.header.frame_id, pose.position.x, pose.orientation.z, pose.orientation.w = "world", 1.5, 0.6, 0.8

    def is_shown():
        message.header.stamp = stamp(robot.now - LAG)
        truth.publish(message)
        return shown

    robot.drive_until(is_shown)
    assert (shown[0].header.frame_id, shown[0].pose) == ("map", pose)
    assert 100.0 - LAG - 1e-6 <= seconds(shown[0]) <= robot.now
