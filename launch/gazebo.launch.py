"""A robot that tours a hall in Gazebo, localized as it drives. Also takes the arguments of localization.launch.py."""

import shutil
from pathlib import Path

from ament_index_python import get_package_share_path
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from kbf_localization.runtime.launching import require

PACKAGE = "kbf_localization"
SHARE = get_package_share_path(PACKAGE)


def simulation(context):
    if not shutil.which("gz"):
        raise RuntimeError("Gazebo was not found. Install it with its bridge: sudo apt install ros-$ROS_DISTRO-ros-gz")
    require("ros_gz_bridge")
    given = context.launch_configurations
    world = given["world"]
    common = {"namespace": given.get("namespace") or None, "output": "screen", "on_exit": Shutdown()}
    bridge = {"config_file": str(SHARE / "config/gazebo_bridge.yaml")}
    # Judged before anything starts, which a bad value would leave running.
    drives, shows = (IfCondition(str(IfCondition(given[name]).evaluate(context))) for name in ("drive", "gui"))
    return [
        IncludeLaunchDescription(
            str(Path(__file__).with_name("localization.launch.py")),
            launch_arguments={"params_file": given["params_file"]}.items(),
        ),
        Node(package="ros_gz_bridge", executable="parameter_bridge", parameters=[bridge], **common),
        ExecuteProcess(cmd=["gz", "sim", "-s", "-r", world], output="screen", on_exit=Shutdown()),
        ExecuteProcess(cmd=["gz", "sim", "-g"], output="screen", condition=shows),
        Node(package=PACKAGE, executable="gazebo_ranges", parameters=[{"world": world}], **common),
        Node(package=PACKAGE, executable="gazebo_driver", parameters=[{"world": world}], condition=drives, **common),
    ]


def generate_launch_description():
    arguments = [
        ("gui", "false", "Whether to open Gazebo's window."),
        ("rviz", LaunchConfiguration("gui"), "Whether to start RViz."),
        ("drive", "true", "Whether to tour the hall. If not, the robot follows your cmd_vel."),
        ("world", str(SHARE / "worlds/hall.sdf"), "The world."),
        ("params_file", str(SHARE / "config/gazebo.yaml"), "The parameter file."),
        ("use_sim_time", "true", "Whether to follow Gazebo's clock."),
    ]
    declared = [DeclareLaunchArgument(name, default_value=value, description=text) for name, value, text in arguments]
    return LaunchDescription([*declared, OpaqueFunction(function=simulation)])
