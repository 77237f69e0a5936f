"""The Gazebo world and its robot, as far as they can be checked without Gazebo."""

import math
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from transforms3d.euler import euler2mat

from kbf_localization.errors import InputError
from kbf_localization.io.files.landmarks import dump_landmarks
from kbf_localization.simulation.gazebo.robot import Driver, Tag
from kbf_localization.simulation.gazebo.world import Wall, load_world

ROOT = Path(__file__).resolve().parents[2]
PATH = ROOT / "worlds/hall.sdf"
WORLD = load_world(PATH)


def test_the_landmark_file_is_the_worlds():
    assert (ROOT / "config/gazebo_landmarks.csv").read_text() == dump_landmarks(WORLD.anchors), "run `make landmarks`"


def test_the_parameter_file_has_the_worlds_mounts():
    sensors = yaml.safe_load((ROOT / "config/gazebo.yaml").read_text())["/**"]["ros__parameters"]["sensors"]
    assert sensors["uwb"]["mount"][:3] == WORLD.tag.tolist()
    assert sensors["imu"]["mount"] == [float(n) for n in ElementTree.parse(PATH).findtext(".//sensor/pose").split()]


def test_a_turned_wall_blocks_only_what_passes_through_it():
    wall = Wall(np.array([0.0, 0.0, 0.5]), euler2mat(0, 0, math.pi / 4), np.array([4.0, 0.2, 1.0]))
    assert wall.crosses(np.array([1.0, 0.0, 0.5]), np.array([1.0, 2.0, 0.5]))
    assert not wall.crosses(np.array([1.0, 0.0, 0.5]), np.array([1.0, -2.0, 0.5]))
    assert not wall.crosses(np.array([1.0, 0.0, 0.5]), np.array([1.0, 2.0, 2.5]))


def test_only_ranges_through_a_wall_read_long():
    tag, position = Tag(WORLD, seed=0), np.array([11.0, 4.0, 0.0])
    ranges = np.reshape([tag.read(position, np.eye(3))[1] for _ in range(600)], (100, 6))
    excess = ranges - np.linalg.norm(WORLD.anchors.positions - position - WORLD.tag, axis=1)
    assert excess.mean(axis=0) == pytest.approx([0, 0, 0, 0.65, 0.65, 0], abs=0.15)  # each has its own bias
    assert excess[:, :3].std(axis=0).mean() == pytest.approx(0.1, rel=0.15)


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.floats(0.5, 15.5), st.floats(0.5, 9.5), st.floats(-math.pi, math.pi))
def test_the_driver_tours_from_wherever_it_is_put_down(x, y, yaw):
    position, driver, visited = np.array([x, y, 0.0]), Driver(WORLD), set()
    assume(not WORLD.walls_between(position, position, 0.4))
    driver.command(WORLD.route[0], np.eye(3))
    for _ in range(700):
        speed, turn_rate = driver.command(position, euler2mat(0, 0, yaw))
        position, yaw = position + 0.2 * speed * np.array([math.cos(yaw), math.sin(yaw), 0.0]), yaw + 0.2 * turn_rate
        assert not WORLD.walls_between(position, position, 0.2)
        visited |= {number for number, point in enumerate(WORLD.route) if math.dist(position, point) < 0.6}
    assert len(visited) == len(WORLD.route)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</sdf>", "", "no element found"),
        ('"anchor_', '"beacon_', "starts with anchor_"),
        ("0.2 0.2 2.5 0 0 0", "0.2 nan 2.5 0 0 0", "anchor_A1 needs a pose of 6 numbers"),
        ("<pose>4.5", '<pose degrees="true">4.5', "wall_screen must be in its parent's frame"),
        ("<size>3 0.2 3</size>", "", "wall_shelf needs"),
    ],
)
def test_a_world_that_would_be_misread_is_refused(tmp_path, old, new, cause):
    (tmp_path / "world.sdf").write_text(PATH.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"world.sdf: .*{cause}"):
        load_world(tmp_path / "world.sdf")
