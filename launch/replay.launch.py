"""A bag played through a localization node. Also takes the arguments of localization.launch.py."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription, Shutdown
from launch.substitutions import LaunchConfiguration


def generate_launch_description():
    bag, speed = LaunchConfiguration("bag"), LaunchConfiguration("speed")
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The bag to play."),
            DeclareLaunchArgument("speed", default_value="1.0", description="How many times faster than real time."),
            IncludeLaunchDescription(
                str(Path(__file__).with_name("localization.launch.py")),
                launch_arguments={"use_sim_time": "true"}.items(),
            ),
            # The delay lets the node subscribe before the first message.
            ExecuteProcess(
                cmd=["ros2", "bag", "play", bag, "--rate", speed, "--delay", "3", "--clock", "200"],
                output="screen",
                on_exit=Shutdown(),
            ),
        ]
    )
