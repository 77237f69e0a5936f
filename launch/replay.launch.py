"""A bag played through a localization node. Also takes the arguments of localization.launch.py."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from kbf_localization.io.parameters.ros_sections import NODE_NAMES
from kbf_localization.runtime.launching import LaunchedNode, play_command


def replay(context):
    given = context.launch_configurations
    play = play_command(LaunchedNode.load(given), given["bag"], given["speed"])
    return [
        IncludeLaunchDescription(
            str(Path(__file__).with_name("localization.launch.py")),
            launch_arguments={"params_file": given["params_file"], "use_sim_time": "true"}.items(),
        ),
        Node(
            package="kbf_localization",
            executable="tf_relay",
            namespace=given["namespace"] or None,
            parameters=[{name: given[name] for name in ("params_file", "filter")}],
            output="screen",
            on_exit=Shutdown(),
        ),
        ExecuteProcess(cmd=play, output="screen", on_exit=Shutdown()),
    ]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The bag to play."),
            DeclareLaunchArgument("params_file", description="The parameter file."),
            DeclareLaunchArgument("speed", default_value="1.0", description="How many times faster than real time."),
            DeclareLaunchArgument("filter", default_value="ekf", choices=list(NODE_NAMES), description="The filter."),
            DeclareLaunchArgument("namespace", default_value="", description="The node's namespace."),
            OpaqueFunction(function=replay),
        ]
    )
