"""A simulated robot, localized as it drives. Also takes the arguments of localization.launch.py."""

import shutil
from pathlib import Path
from tempfile import mkdtemp

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
    Shutdown,
)
from launch.event_handlers import OnShutdown
from launch_ros.actions import Node

from kbf_localization.io.files.robot_files import PARAMETERS, write_robot_files
from kbf_localization.simulation import SCENARIOS, simulate


def robot_and_filter(context):
    given = context.launch_configurations
    drive = {"scenario": given["scenario"], "seed": int(given["seed"])}
    folder = Path(mkdtemp(prefix="kbf_demo_"))
    write_robot_files(simulate(SCENARIOS[drive["scenario"]], drive["seed"]), folder)
    return [
        RegisterEventHandler(OnShutdown(on_shutdown=lambda *_: shutil.rmtree(folder, ignore_errors=True))),
        IncludeLaunchDescription(
            str(Path(__file__).with_name("localization.launch.py")),
            launch_arguments={"params_file": str(folder / PARAMETERS)}.items(),
        ),
        Node(
            package="kbf_localization",
            executable="sim_node",
            namespace=given.get("namespace") or None,
            parameters=[drive],
            output="screen",
            on_exit=Shutdown(),
        ),
    ]


def generate_launch_description():
    has_rviz = str(shutil.which("rviz2") is not None).lower()
    return LaunchDescription(
        [
            DeclareLaunchArgument("scenario", default_value="hall", choices=list(SCENARIOS), description="The drive."),
            DeclareLaunchArgument("seed", default_value="0", description="Seeds the route and the noise."),
            DeclareLaunchArgument("rviz", default_value=has_rviz, description="Whether to start RViz."),
            OpaqueFunction(function=robot_and_filter),
        ]
    )
