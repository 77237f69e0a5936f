"""Namespaces and remapping: every node asks the graph about the right name, and none hears itself."""

from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, PointStamped, Pose, PoseArray, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from ros_probe import stamp
from ros_robot import LAG, PARAMETERS, STEP, Robot, link, on_circle, write_files
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header
from test_node_tf import chain, estimate, matrix, newest

WORLD = Path(__file__).parents[2] / "worlds/hall.sdf"


def remaps(*rules):
    return [word for rule in rules for word in ("-r", rule)]


def topics_of(probe, node, namespace="/"):
    """Those that it publishes and those that it reads."""
    if (node, namespace) not in probe.node.get_node_names_and_namespaces():
        return set(), set()
    queries = probe.node.get_publisher_names_and_types_by_node, probe.node.get_subscriber_names_and_types_by_node
    return [{name for name, _ in query(node, namespace)} for query in queries]


@pytest.mark.parametrize(
    ("node", "rules", "topics"),
    [
        (
            "ekf_node",
            ["__ns:=/r1", "/tf:=tf"],
            {"/tf": "/r1/tf"} | {name: f"/r1/{name}" for name in ("odom", "ranges", "odometry/filtered")},
        ),
        ("mcl_node", ["mcl_node:/tf:=/tree", "/tree:=/other", "/clock:=/time"], {"/tf": "/tree", "/clock": "/time"}),
    ],
)
def test_the_wheel_driver_is_heard_on_a_remapped_tf(probe, node, rules, topics):
    robot = Robot(probe, *remaps(*rules), node=node, topics=topics)
    robot.broadcast("base_link")
    robot.drive_until(lambda: "Another node sends odom→base_link" in probe.log and robot.sent("odom"))
    robot.drive(5)
    tree = chain(newest(robot, "odom", 0.1), newest(robot, "base_link")) @ matrix(0.01, 0.0, 0.005)
    assert np.allclose(tree, estimate(robot), atol=2e-3)


def test_only_the_remapped_clock_counts_as_unused(probe):
    probe.node.create_publisher(Clock, "/clock", 1)
    probe.start("ekf_node", "--params-file", write_files(probe.folder), *remaps("__ns:=/r1", "/clock:=clock"))
    probe.finding("wheels", "no_data")
    assert not probe.report("clock")
    probe.node.create_publisher(Clock, "/r1/clock", 1)
    probe.finding("clock", "clock_unused")


@pytest.mark.parametrize(("node", "kind"), [("tracker_node", PoseArray), ("targets_node", PointStamped)])
def test_a_name_is_remapped_only_once(probe, node, kind):
    probe.start(node, *remaps("__ns:=/r1", "detections:=front", "front:=rear"))
    probe.publisher(kind, "/r1/front")
    assert not probe.node.count_subscribers("/r1/rear")


@pytest.mark.parametrize(
    ("topic", "rules", "heard_on"), [("pose", [], "/pose"), ("slam", ["slam:=/a", "pose:=/a"], "/a")]
)
def test_a_pose_sensor_on_the_output_topic_is_all_that_is_fused(probe, topic, rules, heard_on):
    robot = Robot(probe, *remaps(*rules), parameters=PARAMETERS + f"      slam: {{kind: pose, topic: {topic}}}\n")
    slam = probe.publisher(PoseWithCovarianceStamped, heard_on)
    own = probe.listen(PoseWithCovarianceStamped, "ekf_node/pose")
    robot.drive_until(lambda: robot.ticks)
    for _ in range(40):
        at = link("map", "base_link", robot.now + STEP - LAG, *on_circle((robot.ticks + 1) * STEP - LAG))
        seen = PoseWithCovarianceStamped(header=at.header)
        seen.pose.pose.position = Point(x=at.transform.translation.x, y=at.transform.translation.y)
        seen.pose.pose.orientation = at.transform.rotation
        slam.publish(seen)
        robot.drive(1, ranges=False)
    reports = len(probe.reports)
    probe.until(lambda: len(probe.reports) > reports + 1)
    assert 30 <= int(probe.report("slam")["received"]) <= 40
    assert np.allclose(estimate(robot), matrix(*on_circle(robot.ticks * STEP)), atol=0.02)
    assert probe.until(lambda: own)[-1].header.frame_id == "map"
    assert probe.log.count(f"{heard_on} is an input, so the output `pose` is published on /ekf_node/pose") == 1


def test_every_output_moves_aside(probe):
    shared = ["pose", "odometry/filtered", "odometry/local", "gps/filtered", "accel/filtered"]
    private = [f"ukf_node/{name}" for name in ("status", "nees", "landmarks", "particles")]
    sensors = "".join(
        f"      s{number}: {{kind: odometry, topic: {topic}}}\n"
        for number, topic in enumerate(["/r1/pose", "ukf_node/pose", *shared[3:], *private, "/diagnostics"])
    )
    options = ["ground_truth:=odometry/filtered", "datum:=[48, 11]", "publish_acceleration:=true"]
    arguments = ["--params-file", write_files(probe.folder, PARAMETERS + sensors)]
    arguments += [word for option in options for word in ("-p", option)]
    rules = remaps("__ns:=/r1", "set_pose:=odometry/local", "/diagnostics:=diagnostics")
    reports = probe.listen(DiagnosticArray, "/r1/ukf_node/diagnostics")
    probe.start("ukf_node", *arguments, *rules)

    moved = {f"/r1/ukf_node/{name}" for name in ("pose_out", *shared[1:], "diagnostics")}
    moved |= {f"/r1/{name}_out" for name in private}
    probe.until(lambda: reports and moved <= topics_of(probe, "ukf_node", "/r1")[0])
    published, read = topics_of(probe, "ukf_node", "/r1")
    assert published & read <= {"/tf"}
    assert probe.log.count("is an input") == len(moved)


def test_a_tracker_does_not_track_its_tracks(probe):
    probe.start("tracker_node", *remaps("__ns:=/r1", "detections:=tracks"))
    tracks, detections = probe.listen(PoseArray, "/r1/tracker_node/tracks"), probe.publisher(PoseArray, "/r1/tracks")
    frames = iter(range(10**6))

    def has_track():
        header = Header(stamp=stamp(100 + next(frames) / 10), frame_id="map")
        detections.publish(PoseArray(header=header, poses=[Pose(position=Point(x=5.0))]))
        return tracks and tracks[-1].poses

    assert [pose.position.x for pose in probe.until(has_track)] == [pytest.approx(5.0)]
    assert (probe.node.count_publishers("/r1/tracks"), probe.log.count("is an input")) == (1, 1)


@pytest.mark.parametrize(
    ("node", "arguments", "kind", "topic", "moved"),
    [
        ("targets_node", remaps("detections:=targets"), PointStamped, "/targets", "targets"),
        ("tracker_node", remaps("detections:=/a", "~/markers:=/a"), PoseArray, "/a", "markers_out"),
        ("gazebo_ranges", ["-p", f"world:={WORLD}", *remaps("ground_truth:=ranges")], Odometry, "/ranges", "ranges"),
    ],
)
def test_the_other_nodes_move_their_outputs_too(probe, node, arguments, kind, topic, moved):
    probe.start(node, *arguments)
    probe.publisher(kind, topic)
    probe.until(lambda: f"/{node}/{moved}" in topics_of(probe, node)[0])
    assert topic not in topics_of(probe, node)[0]
