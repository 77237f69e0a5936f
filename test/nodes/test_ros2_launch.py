"""The launch files under the `ros2 launch` command, which comes with a ROS installation."""

import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import pytest

pytest.importorskip("ros2launch", reason="ros2 launch comes with a ROS installation: run `colcon test`")

from nav_msgs.msg import Odometry
from rclpy.serialization import serialize_message
from ros_probe import TIMEOUT
from ros_robot import link
from tf2_msgs.msg import TFMessage

from kbf_localization.io.files.robot_files import write_robot_files
from kbf_localization.io.messages.definitions import message_class
from kbf_localization.simulation import SCENARIOS, simulate
from kbf_localization.simulation.messages import messages, topic_types

EXAMPLE = Path(__file__).parents[2] / "config/example.yaml"


@contextmanager
def launched(folder, name, **arguments):
    """The command's process, which leads a group of its own. `rviz2` and `gz` are programs that only wait."""
    for path in ("share/ament_index/resource_index/packages/rviz2", "share/rviz2/x", "lib/rviz2/rviz2", "bin/gz"):
        (folder / path).parent.mkdir(parents=True)
        (folder / path).write_text("#!/bin/sh\nexec sleep 60\n")
        (folder / path).chmod(0o755)
    places = {"AMENT_PREFIX_PATH": folder, "PATH": folder / "bin"}
    environment = os.environ | {key: f"{place}{os.pathsep}{os.environ[key]}" for key, place in places.items()}
    command = ["ros2", "launch", "kbf_localization", f"{name}.launch.py", *map(":=".join, arguments.items())]
    with (folder / "launch.txt").open("w") as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("localization", {"params_file": "missing.yaml", "rviz": "true"}),
        ("localization", {"params_file": str(EXAMPLE), "rviz": "perhaps"}),
        ("replay", {"params_file": str(EXAMPLE), "bag": "missing", "rviz": "true"}),
        ("gazebo", {"rviz": "true", "drive": "perhaps"}),
        ("nav2", {"manager": "perhaps"}),
    ],
)
def test_a_launch_that_fails_leaves_nothing_running(tmp_path, name, arguments):
    with launched(tmp_path, name, **arguments) as process:
        process.wait(TIMEOUT)
        with pytest.raises(ProcessLookupError):
            os.killpg(process.pid, 0)


def test_replay_shows_the_node_and_not_what_the_bag_recorded_of_an_earlier_run(probe):
    rosbag2, typesys = pytest.importorskip("rosbags.rosbag2"), pytest.importorskip("rosbags.typesys")
    recording, bag = simulate(SCENARIOS["hall"], 0), probe.folder / "bag"
    write_robot_files(recording, probe.folder)
    stale, joint = link("map", "odom", 0.0, 500.0, 0.0, 0.0), link("base_link", "wheel", 0.0, 0.1, 0.2, 0.3)
    earlier = {"tf": TFMessage(transforms=[stale, joint]), "odometry/filtered": Odometry(child_frame_id="stale")}
    types = topic_types(recording) | {"tf": "tf2_msgs/msg/TFMessage", "odometry/filtered": "nav_msgs/msg/Odometry"}
    store = typesys.get_typestore(typesys.Stores.ROS2_JAZZY)
    with rosbag2.Writer(bag, version=8) as writer:
        topics = {topic: writer.add_connection(f"/{topic}", name, typestore=store) for topic, name in types.items()}
        for topic, at, message in islice(messages(recording, lambda name: message_class(name)()), 5000):
            for name, each in ({topic: message} | (earlier if topic == "odom" else {})).items():
                writer.write(topics[name], round(at * 1e9), serialize_message(each))

    poses, old = probe.listen(Odometry, "odometry/filtered"), probe.listen(Odometry, "/recorded/odometry/filtered")
    transforms = probe.listen(TFMessage, "/tf")
    with launched(probe.folder, "replay", bag=str(bag), params_file=str(probe.folder / "params.yaml")):
        probe.until(lambda: poses and old and "This node sends map→odom" in probe.report("tf").get("message", ""))
    links = [each for message in transforms for each in message.transforms]
    assert joint in links and stale not in links
    assert {each.child_frame_id for each in poses} == {"base_link"}
