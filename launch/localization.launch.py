"""A localization node, and optionally RViz."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

from kbf_localization.io.parameter_sections import NODE_NAMES

PACKAGE = "kbf_localization"


def nodes(context):
    given = context.launch_configurations
    name = NODE_NAMES[given["filter"]]
    clock = ["-p", f"use_sim_time:={given['use_sim_time']}"] if given["use_sim_time"] else []
    return [
        Node(
            package=PACKAGE,
            executable=name,
            namespace=given["namespace"] or None,
            # Not by `parameters`, which skips a file that is missing.
            ros_arguments=["--params-file", given["params_file"], *clock],
            output="screen",
            on_exit=Shutdown(),
        ),
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=given["namespace"] or None,
            arguments=["-d", PathJoinSubstitution([FindPackageShare(PACKAGE), "config", "localization.rviz"])],
            ros_arguments=clock,
            remappings=[(topic, f"{name}/{topic}") for topic in ("landmarks", "particles")],
            condition=IfCondition(given["rviz"]),
        ),
    ]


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
