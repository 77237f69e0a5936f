"""A localization node, and optionally RViz."""

from ament_index_python import get_package_share_path
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch_ros.actions import Node

from kbf_localization.io.parameters.ros_sections import NODE_NAMES
from kbf_localization.runtime.launching import LaunchedNode, require, rviz_arguments

PACKAGE = "kbf_localization"


def nodes(context):
    given = context.launch_configurations
    namespace = given["namespace"] or None
    clock = ["-p", f"use_sim_time:={given['use_sim_time']}"] if given["use_sim_time"] else []
    node = Node(
        package=PACKAGE,
        executable=NODE_NAMES[given["filter"]],
        namespace=namespace,
        # Not by `parameters`, which skips a file that is missing.
        ros_arguments=["--params-file", given["params_file"], *clock],
        output="screen",
        on_exit=Shutdown(),
    )
    if not IfCondition(given["rviz"]).evaluate(context):
        return [node]
    require("rviz2")
    view = rviz_arguments(LaunchedNode.load(given), get_package_share_path(PACKAGE) / "config/localization.rviz")
    return [node, Node(package="rviz2", executable="rviz2", namespace=namespace, arguments=view, ros_arguments=clock)]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("params_file", description="The parameter file."),
            DeclareLaunchArgument("filter", default_value="ekf", choices=list(NODE_NAMES), description="The filter."),
            DeclareLaunchArgument("namespace", default_value="", description="The node's namespace."),
            DeclareLaunchArgument("use_sim_time", default_value="", description="Default: as in the parameter file."),
            DeclareLaunchArgument("rviz", default_value="false", description="Whether to start RViz."),
            OpaqueFunction(function=nodes),
        ]
    )
