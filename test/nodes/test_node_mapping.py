"""Mapping in a node: the markers and `save_map`."""

import math

from ros_robot import ANCHORS, PARAMETERS, Robot
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from kbf_localization.io.files.landmarks import load_landmarks

MAPPING = PARAMETERS.replace("landmarks: landmarks.csv", "map_landmarks: true\n    save_map: landmarks.csv")


def test_a_node_maps_shows_and_saves(probe):
    robot = Robot(probe, parameters=MAPPING)
    shown, path = probe.listen(MarkerArray, "ekf_node/landmarks"), probe.folder / "landmarks.csv"
    original = path.read_text()
    robot.drive_until(lambda: robot.poses)
    assert not probe.call(Trigger, "save_map").success
    robot.drive_until(lambda: shown and sum(each.ns == "covariances" for each in shown[-1].markers) == len(ANCHORS))
    assert probe.call(Trigger, "save_map").success
    robot.drive(100)
    assert probe.call(Trigger, "save_map").success
    assert [each.read_text() for each in probe.folder.glob("*.bak")] == [original]
    saved = load_landmarks(path)
    for name, place in zip(saved.ids, saved.positions, strict=True):
        assert math.dist(place[:2], ANCHORS[name]) < 0.5
