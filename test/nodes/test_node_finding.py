"""Setting, searching for and saving the pose, in each node."""

import math
from itertools import pairwise

import pytest
from geometry_msgs.msg import PoseArray, PoseWithCovarianceStamped
from ros_robot import PARAMETERS, STEP, Robot, planar
from std_msgs.msg import Header
from std_srvs.srv import Empty

from kbf_localization.io.files import saved_pose
from kbf_localization.io.parameters.ros_sections import OWN_NODES
from kbf_localization.nodes.localization.particles import MOST_POSES

NO_START = PARAMETERS.replace("initial_pose: [0, 0.0, 0]", "save_pose: state/pose.yaml")


def place(robot):
    return robot.poses[-1].pose.pose.position.x, robot.poses[-1].pose.pose.position.y


def is_found(robot):
    return robot.poses and math.dist(place(robot), robot.place) < 0.3


def pose_at(x, frame="map"):
    pose = PoseWithCovarianceStamped(header=Header(frame_id=frame))
    pose.pose.pose.position.x = x
    return pose


@pytest.mark.parametrize("node", OWN_NODES)
def test_poses_and_a_search_move_the_map_and_never_odom(probe, node):
    robot = Robot(probe, "-p", "publish_tf:=both", node=node)
    clouds = probe.listen(PoseArray, f"{node}/particles")
    robot.drive_until(lambda: robot.sent("base_link"))
    for topic, x in (("initialpose", 30.0), ("set_pose", -30.0)):
        publisher = probe.publisher(PoseWithCovarianceStamped, topic)
        publisher.publish(pose_at(x))
        robot.drive_until(lambda x=x: abs(place(robot)[0] - x) < 1, ranges=False)
        assert robot.poses[-1].pose.covariance[0] > 0.005  # zeros do not mean perfect
    publisher.publish(pose_at(math.nan))
    publisher.publish(pose_at(0.0, "camera"))
    probe.until(lambda: "not a number" in probe.log and "it is in the frame 'camera'" in probe.log)
    robot.drive(2, ranges=False)
    assert place(robot)[0] < -25

    probe.call(Empty, "reinitialize_global_localization")
    robot.drive_until(lambda: is_found(robot))
    clouds.clear()
    cloud = probe.until(lambda: next((each for each in clouds if each.poses), None))
    assert (cloud.header.frame_id, len(cloud.poses)) == ("map", MOST_POSES)
    robot.drive(40)
    assert is_found(robot)
    local = [planar(each.transform.translation, each.transform.rotation) for each in robot.sent("base_link")]
    assert max(math.dist(a[:2], b[:2]) for a, b in pairwise(local)) < 3 * STEP
    assert max(abs(math.remainder(a[2] - b[2], math.tau)) for a, b in pairwise(local)) < 3 * STEP


def test_a_node_finds_its_pose_saves_it_and_the_next_resumes(probe):
    robot = Robot(probe, parameters=NO_START)
    robot.drive_until(lambda: is_found(robot) and robot.ticks > 60)
    assert probe.stop(robot.process) == 0
    kept = saved_pose.load(probe.folder / "state/pose.yaml")
    assert kept.pose[:2] == pytest.approx(place(robot))
    assert "speed_scale" in kept.sensors["wheels"].terms

    elsewhere = Robot(probe, "-p", "publish_tf:=both", node="mcl_node", parameters=NO_START)
    elsewhere.drive_until(lambda: elsewhere.sent("base_link"), ranges=False)
    assert "Resuming from" in probe.log
    assert not elsewhere.sent("odom")  # the pose is published, but no range has confirmed it
    assert math.dist(place(elsewhere), kept.pose[:2]) < elsewhere.ticks * STEP + 0.1
    elsewhere.drive_until(lambda: is_found(elsewhere) and elsewhere.sent("odom"))


def test_a_foreign_file_is_named_and_left_alone(probe):
    robot = Robot(probe, "-p", f"save_pose:={probe.folder / 'landmarks.csv'}")
    before = (probe.folder / "landmarks.csv").read_text()
    robot.drive_until(lambda: is_found(robot))
    assert "landmarks.csv: is not a saved pose" in probe.finding("save_pose", "not_saved")
    assert probe.stop(robot.process) == 0
    assert (probe.folder / "landmarks.csv").read_text() == before
