"""The launch files, under launch_testing. They need a ROS installation and the package built by colcon."""

import tempfile
import unittest
from pathlib import Path

import pytest

pytest.importorskip("launch_testing_ros", reason="launch_testing comes with a ROS installation: run `colcon test`")

import launch_testing
from ament_index_python import get_package_share_path
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch_testing.actions import ReadyToTest
from ros_checks import check_names_what_it_waits_for, check_tracks_the_simulation
from ros_probe import Probe

SHARE = get_package_share_path("kbf_localization")
CASES = {
    "demo": (
        {"filter": "ukf", "namespace": "robot", "rviz": "false"},
        lambda probe: check_tracks_the_simulation(probe, "ukf_node", "/robot"),
    ),
    "localization": ({"params_file": str(SHARE / "config/example.yaml")}, check_names_what_it_waits_for),
}


@pytest.mark.launch_test
@launch_testing.parametrize("case", list(CASES))
def generate_test_description(case):
    path, arguments = SHARE / f"launch/{case}.launch.py", CASES[case][0]
    return LaunchDescription([IncludeLaunchDescription(str(path), launch_arguments=arguments.items()), ReadyToTest()])


class TestRunning(unittest.TestCase):
    def test_behaviour(self, case):
        with tempfile.TemporaryDirectory() as folder, Probe(Path(folder)) as probe:
            CASES[case][1](probe)


@launch_testing.post_shutdown_test()
class TestStopped(unittest.TestCase):
    def test_exit_codes(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
