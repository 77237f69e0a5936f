"""What the launch files decide, in functions that need no `launch`."""

import os
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from kbf_localization.errors import InputError
from kbf_localization.io.parameters.load import load_settings
from kbf_localization.io.parameters.ros_sections import NODE_NAMES
from kbf_localization.settings.schema import Settings

Remappings = list[tuple[str, str]]

SHARED_OUTPUTS = ("odometry/filtered", "odometry/local", "gps/filtered", "accel/filtered", "pose")
PRIVATE_OUTPUTS = ("status", "nees", "true_pose", "landmarks", "particles", "transition_event")
SHARED_COMMANDS = ("set_pose", "reset")
TF_TOPICS = ("/tf", "/tf_static")
RECORDED = "/recorded"


@dataclass(frozen=True)
class LaunchedNode:
    name: str
    namespace: str
    settings: Settings

    @classmethod
    def load(cls, given: Mapping[str, str], name: str | None = None) -> "LaunchedNode":
        """From the launch arguments `params_file`, `filter` and `namespace`."""
        name, namespace = name or NODE_NAMES[given["filter"]], "/" + given["namespace"].strip("/")
        settings = load_settings(given["params_file"], posixpath.join(namespace, name), {"filter": given["filter"]})
        return cls(name, namespace, settings)

    def resolve(self, topic: str) -> str:
        return posixpath.join(self.namespace, topic.replace("~", self.name))

    def reads(self, topic: str) -> bool:
        inputs = [self.settings.ground_truth, *(sensor.topic for sensor in self.settings.sensors)]
        return self.resolve(topic) in map(self.resolve, filter(None, inputs))

    def output(self, topic: str) -> str:
        """Where one of `SHARED_OUTPUTS` is published: the node makes way for an input of that name."""
        return self.resolve(f"~/{topic}" if self.reads(topic) else topic)


def nav2_remappings(node: LaunchedNode) -> Remappings:
    """Takes AMCL's names, and leaves those of `robot_localization` to the local filter.

    A rule would move an input of the same name too, so there is none for a topic that the node reads.
    """
    names = [name for name in (*SHARED_OUTPUTS, *SHARED_COMMANDS) if name != "pose" and not node.reads(name)]
    in_namespace = [(topic, topic.lstrip("/")) for topic in TF_TOPICS]  # as Nav2's own nodes have it
    return [(node.output("pose"), "amcl_pose"), *((name, f"~/{name}") for name in names), *in_namespace]


def play_command(node: LaunchedNode, bag: str, speed: str) -> list[str]:
    """Whatever the node publishes is played under `RECORDED`, from where `tf_relay` takes the transforms."""
    private = [node.resolve(f"~/{name}") for name in PRIVATE_OUTPUTS]
    topics = [*TF_TOPICS, "/diagnostics", *map(node.output, SHARED_OUTPUTS), *private]
    rules = [f"{topic}:={RECORDED}{topic}" for topic in topics if not node.reads(topic)]
    # The delay lets the node subscribe before the first message.
    return ["ros2", "bag", "play", bag, "--rate", speed, "--delay", "3", "--clock", "200", "--remap", *rules]


def rviz_arguments(node: LaunchedNode, config: Path) -> list[str]:
    """Points the config's displays at this node's frame and topics."""
    settings = node.settings
    frame = settings.map_frame if settings.tied_to_map else settings.odom_frame
    rules = [f"{topic}:={node.output(topic)}" for topic in SHARED_OUTPUTS]
    rules += [f"{topic}:={node.resolve(f'~/{topic}')}" for topic in PRIVATE_OUTPUTS]
    return ["-d", str(config), "-f", frame, "--ros-args", *(word for rule in rules for word in ("-r", rule)), "--"]


def require(package: str) -> None:
    """Call before anything starts: launch gives up on a missing package, and leaves what it has started running."""
    prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    if not any(Path(prefix, "share", package).is_dir() for prefix in prefixes):
        cure = f"sudo apt install ros-$ROS_DISTRO-{package.replace('_', '-')}"
        raise InputError(f"The package {package} was not found. Install it: {cure}")
