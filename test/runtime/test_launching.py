"""What the launch files decide. test_node_launching.py tries it on live nodes."""

from pathlib import Path

import pytest
import yaml

from kbf_localization.errors import InputError
from kbf_localization.io.parameters.load import parse_settings
from kbf_localization.runtime.launching import LaunchedNode, nav2_remappings, play_command, require, rviz_arguments

RVIZ = Path(__file__).parents[2] / "config/localization.rviz"
WHEELS = {"kind": "odometry", "topic": "odom"}


def launched(namespace="/", **keys):
    return LaunchedNode("ekf_node", namespace, parse_settings({"sensors": {"wheels": WHEELS}, **keys}))


def rules(words):
    return dict(word.split(":=") for word in words if ":=" in word)


@pytest.mark.parametrize(("namespace", "prefix"), [("/", ""), ("/fleet/r1", "/fleet/r1")])
def test_the_player_moves_the_recorded_outputs_aside(namespace, prefix):
    moved = rules(play_command(launched(namespace), "bag", "1.0"))
    own = ["odometry/filtered", "odometry/local", "gps/filtered", "accel/filtered", "pose", "ekf_node/status"]
    for topic in ["/tf", "/tf_static", "/diagnostics", *(f"{prefix}/{name}" for name in own)]:
        assert moved[topic] == f"/recorded{topic}"
    assert not {f"{prefix}/odom", f"{prefix}/initialpose"} & moved.keys()


@pytest.mark.parametrize("topic", ["pose", "/r1/pose"])
def test_the_player_keeps_inputs_that_have_the_name_of_an_output(topic):
    node = launched("/r1", sensors={"slam": {"kind": "pose", "topic": topic}}, ground_truth="odometry/filtered")
    moved = rules(play_command(node, "bag", "1.0"))
    assert not {"/r1/pose", "/r1/odometry/filtered"} & moved.keys()
    assert {"/r1/ekf_node/pose", "/r1/ekf_node/odometry/filtered"} <= moved.keys()


def test_under_nav2_no_name_of_the_local_filter_is_used():
    moved = dict(nav2_remappings(launched()))
    for name in ("odometry/filtered", "odometry/local", "gps/filtered", "accel/filtered", "set_pose", "reset"):
        assert moved[name] == f"~/{name}"


@pytest.mark.parametrize(
    ("keys", "frame", "pose"),
    [
        ({"odom_frame": "r1/odom", "ground_truth": "mocap"}, "r1/odom", "/r1/pose"),
        ({"map_frame": "hall", "sensors": {"slam": {"kind": "pose", "topic": "pose"}}}, "hall", "/r1/ekf_node/pose"),
    ],
)
def test_rviz_shows_only_what_the_node_publishes_and_in_its_frame(keys, frame, pose):
    words = rviz_arguments(launched("/r1", **keys), RVIZ)
    displays = yaml.safe_load(RVIZ.read_text())["Visualization Manager"]["Displays"]
    shown = {each["Name"]: rules(words)[each["Topic"]["Value"]] for each in displays if "Topic" in each}
    assert words[words.index("-f") + 1] == frame
    assert (shown["Estimate"], shown["Ground truth"]) == (pose, "/r1/ekf_node/true_pose")


def test_a_missing_package_is_named_with_the_cure(tmp_path, monkeypatch):
    (tmp_path / "share/rviz2").mkdir(parents=True)
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"{tmp_path}/other:{tmp_path}")
    require("rviz2")
    with pytest.raises(InputError, match=r"apt install ros-\$ROS_DISTRO-nav2-map-server"):
        require("nav2_map_server")
