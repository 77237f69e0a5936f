"""What each executable says to --help, and to a parameter file that ROS would pass over in silence."""

import shlex
import sys
from itertools import takewhile

WITH_FILE = "--ros-args --params-file FILE [-p NAME:=VALUE]... [-r TOPIC:=OTHER]..."
WITH_WORLD = "--ros-args -p world:=FILE.sdf"
LOCALIZES = "Localizes the robot with {}. docs/parameters.md lists the keys, and docs/nodes.md the topics."
USAGE = {
    "ekf_node": (WITH_FILE, LOCALIZES.format("an extended Kalman filter")),
    "ukf_node": (WITH_FILE, LOCALIZES.format("an unscented Kalman filter")),
    "mcl_node": (WITH_FILE, LOCALIZES.format("a particle filter")),
    "tracker_node": (f"[{WITH_FILE}]", "Follows the objects on `detections`. See docs/tracking.md."),
    "targets_node": (f"[{WITH_FILE}]", "Counts and places the fixed targets on `detections`. See docs/targets.md."),
    "sim_node": ("[--ros-args -p scenario:=NAME -p seed:=N]", "Plays a drive that `kbf simulate --help` lists."),
    "tf_relay": ("--ros-args -p params_file:=FILE -p filter:=NAME", "Sifts a bag's TF for replay.launch.py."),
    "gazebo_ranges": (WITH_WORLD, "Publishes ranges to the world's anchors. See docs/gazebo.md."),
    "gazebo_driver": (WITH_WORLD, "Drives the world's robot about. See docs/gazebo.md."),
}


def check_usage(name: str, words: list[str]) -> None:
    """Exits, unless the node should start."""
    arguments, about = USAGE[name]
    if {"-h", "--help"} & set(words):
        sys.stdout.write(f"Usage: {name} {arguments}\n\n{about}\n")
        sys.exit(0)
    for word in takewhile(lambda word: word not in ("--ros-args", "--params-file", "-p", "--param"), words):
        if word.lower().endswith((".yaml", ".yml")):
            sys.exit(f"Error: {word}: is not read. Give it as `{name} --ros-args --params-file {shlex.quote(word)}`.")
