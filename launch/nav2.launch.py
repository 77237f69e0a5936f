"""In place of Nav2's localization_launch.py: a node under AMCL's name, the map server and their manager."""

from importlib.util import find_spec

from ament_index_python import get_package_share_path
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch_ros.actions import Node

from kbf_localization.io.parameters.ros_sections import NODE_NAMES
from kbf_localization.runtime.launching import LaunchedNode, nav2_remappings, require

PACKAGE = "kbf_localization"
NAME = "amcl"  # Nav2's commander waits for this node, and for amcl_pose


def nodes(context):
    given = context.launch_configurations
    common = {"namespace": given["namespace"] or None, "output": "screen"}
    clock = ["-p", f"use_sim_time:={given['use_sim_time']}"] if given["use_sim_time"] else []
    managed = ["map_server", NAME] if given["map"] else [NAME]
    if given["map"]:
        require("nav2_map_server")
    if IfCondition(given["manager"]).evaluate(context):
        require("nav2_lifecycle_manager")
    return [
        Node(
            package=PACKAGE,
            executable=NODE_NAMES[given["filter"]],
            name=NAME,
            ros_arguments=["--params-file", given["params_file"], "-p", "autostart:=false", *clock],
            remappings=nav2_remappings(LaunchedNode.load(given, NAME)),
            on_exit=Shutdown(),
            **common,
        ),
        Node(
            package="nav2_map_server",
            executable="map_server",
            parameters=[{"yaml_filename": given["map"]}],
            ros_arguments=clock,
            condition=IfCondition(str(bool(given["map"]))),
            **common,
        ),
        Node(
            package="nav2_lifecycle_manager",
            executable="lifecycle_manager",
            name="lifecycle_manager_localization",
            parameters=[
                {"autostart": True, "node_names": managed, "bond_timeout": 4.0 if find_spec("bondpy") else 0.0}
            ],
            ros_arguments=clock,
            condition=IfCondition(given["manager"]),
            **common,
        ),
    ]


def generate_launch_description():
    arguments = [
        ("params_file", str(get_package_share_path(PACKAGE) / "config/nav2.yaml"), "The parameter file."),
        ("map", "", "An occupancy map for the map server. Default: no map server."),
        ("manager", "true", "Whether to start Nav2's lifecycle manager."),
        ("namespace", "", "The nodes' namespace."),
        ("use_sim_time", "", "Default: as in the parameter file."),
    ]
    declared = [DeclareLaunchArgument(name, default_value=value, description=text) for name, value, text in arguments]
    chosen = DeclareLaunchArgument("filter", default_value="ekf", choices=list(NODE_NAMES), description="The filter.")
    return LaunchDescription([*declared, chosen, OpaqueFunction(function=nodes)])
