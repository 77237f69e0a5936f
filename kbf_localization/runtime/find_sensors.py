"""Finds sensors among a bag's topics: by type when there are no settings, by name when there are."""

import difflib
import re
import shlex
from collections.abc import Collection, Mapping
from typing import Any

from kbf_localization.errors import InputError
from kbf_localization.io.bags.reader import Bag, Topic, absolute
from kbf_localization.io.parameters.load import parse_settings
from kbf_localization.registry import KINDS, ODOMETRY, POINT, POSE_AXES, POSES, STAMPED_POSES, Kind
from kbf_localization.settings.schema import Settings

TRUTH_NAME = re.compile(r"(?<![a-z])(gt|(ground)?truth|mocap|vicon|optitrack)(?![a-z])", re.IGNORECASE)
# A UWB system's own fix is known by its name. A bare `tag` could be a camera's marker, but that is a whole pose.
UWB_NAME = re.compile(r"uwb|dwm|decawave|pozyx|linktrack|marvelmind|hedge|rtls", re.IGNORECASE)
POINT_NAME = re.compile(r"(?<![a-z])(tag|position)(?![a-z])", re.IGNORECASE)
NOT_A_FIX = re.compile(r"anchor|beacon|goal|target|setpoint|clicked|initial|vel|acc|gyr|mag|euler|rpy", re.IGNORECASE)
# What a filter publishes repeats its inputs, so fusing it would count them twice.
FILTER_OUTPUT = re.compile(r"filtered|odometry/(local|global|gps)|odom_combined")


def discover(bag: Bag, overrides: Mapping[str, Any]) -> tuple[Settings, list[str]]:
    """Settings for the sensors that have a standard type, and a line on each topic taken or passed over."""
    sensors, truth, notes = standard_sensors(bag, overrides)
    if not sensors:
        raise no_sensor_found(bag, notes.values())
    if (landmarks := overrides.get("landmarks")) and not any(kind.sees_landmarks for kind in _kinds(sensors)):
        check = shlex.join(["kbf", "check", str(bag.path), "--landmarks", str(landmarks), "--write", "robot.yaml"])
        raise InputError(
            f"{bag.path}: no range sensor was found for the landmarks; only sensor_msgs/Range is found by type. "
            f"`{check}` maps a driver's own messages. Then replay with --params robot.yaml."
        )
    values = {"sensors": sensors, "ground_truth": truth, **overrides}
    return parse_settings({key: value for key, value in values.items() if value is not None}), list(notes.values())


def standard_sensors(
    bag: Bag, overrides: Mapping[str, Any]
) -> tuple[dict[str, dict[str, Any]], str | None, dict[str, str]]:
    """Each sensor's keys by its name, the ground truth's topic, and the lines of `discover` by topic."""
    topics = {name: topic for name, topic in sorted(bag.topics.items()) if topic.count}
    kinds = {kind.default_type: name for name, kind in KINDS.items() if kind.self_evident}
    truths = [name for name, topic in topics.items() if topic.type in STAMPED_POSES and TRUTH_NAME.search(name)]
    sensors: dict[str, dict[str, Any]] = {}
    notes, tags = {}, []
    for name, topic in topics.items():
        kind = kinds.get(topic.type)
        if name in truths:
            notes[name] = f"{name}: " + ("ground truth" if len(truths) == 1 else "not used; it may be ground truth")
        elif kind and (reason := _reason_to_skip(name, KINDS[kind], topics, overrides)):
            notes[name] = f"{name}: not used; {reason}"
        elif kind:
            sensors[sensor_name(name, sensors)] = {"kind": kind, "topic": name}
            notes[name] = f"{name}: {kind}"
        elif _is_tag(name, topic.type) and not name.startswith(other_robots(topics)):
            tags.append(name)
    for name in tags:
        if rival := next(filter(None, map(rivalry, _kinds(sensors))), None):
            notes[name] = f"{name}: not used; {rival}"
        else:
            sensors[sensor_name(name, sensors)] = {"kind": "pose", "topic": name, "use": POSE_AXES[:3]}
            notes[name] = f"{name}: pose"
    return sensors, truths[0] if len(truths) == 1 else None, notes


def _kinds(sensors: Mapping[str, Mapping[str, Any]]) -> list[Kind]:
    return [KINDS[keys["kind"]] for keys in sensors.values()]


def rivalry(kind: Kind) -> str | None:
    """Why a tag's position is passed over beside a sensor of this kind, if it is."""
    if kind.sees_landmarks:
        return "it repeats the ranges. To fuse it in their place, add it as `kind: pose`"
    if kind.geodetic:
        return "its frame is not the fixes'. To fuse both, add it as `kind: pose`, and set `datum`"
    return "another topic may be of the same tag. If not, add it as `kind: pose`" if kind.gives_pose else None


def sensor_name(topic: str, taken: Collection[str]) -> str:
    name = re.sub(r"\W+", "_", topic).strip("_")
    while name in taken:
        name += "_"
    return name


def no_sensor_found(bag: Bag, notes: Collection[str]) -> InputError:
    topics = [f"{name} ({topic.type})" for name, topic in sorted(bag.topics.items()) if topic.count]
    listing, passed_over = ", ".join(topics[:20]) or "no messages", "".join(f"\n{note}" for note in notes)
    return InputError(f"{bag.path}: no sensor found. It has {listing}. Name the sensors with --params.{passed_over}")


def _is_tag(name: str, type_name: str) -> bool:
    if type_name not in POSES or type_name == ODOMETRY or NOT_A_FIX.search(name):
        return False
    return bool(UWB_NAME.search(name) or (type_name == POINT and POINT_NAME.search(name)))


def _reason_to_skip(name: str, kind: Kind, topics: Mapping[str, Topic], overrides: Mapping[str, Any]) -> str | None:
    if kind.sees_landmarks and not overrides.get("landmarks"):
        return "ranges need --landmarks"
    if name.startswith(other_robots(topics)):
        return "it may be another robot's"
    if (kind.wheeled or kind.geodetic) and FILTER_OUTPUT.search(name):
        return "it looks like a filter's output"
    processed = re.sub(r"[_/]raw$", "", name)
    if processed != name and processed in topics and topics[processed].type == topics[name].type:
        return f"{processed} is the same sensor"
    return None


def other_robots(topics: Mapping[str, Topic]) -> tuple[str, ...]:
    """Of the namespaces that have an `odom` of their own, all but the first of the outermost."""
    odometry = [name for name in topics if name.endswith("/odom")]
    odometry = [name for name in odometry if not (TRUTH_NAME.search(name) or FILTER_OUTPUT.search(name))]
    odometry.sort(key=lambda name: (name.count("/"), name))
    return tuple(name.removesuffix("odom") for name in odometry[1:])


def match_topics(wanted: Collection[str], bag: Bag) -> dict[str, str]:
    """The bag's name for each wanted topic, whether or not it is there.

    Relative names are looked for at the root, unless one other namespace alone has all that the bag has.
    """
    relative = [absolute(name) for name in wanted if not name.startswith("/")]
    namespaces = [{topic.removesuffix(name) for topic in bag.topics if topic.endswith(name)} for name in relative]
    shared = set.intersection(*(found for found in namespaces if found)) if any(namespaces) else set()
    namespace = shared.pop() if len(shared) == 1 else ""
    return {name: name if name.startswith("/") else namespace + absolute(name) for name in wanted}


def describe_missing(name: str, type_name: str | None, bag: Bag) -> str:
    topics = {other: topic for other, topic in sorted(bag.topics.items()) if topic.count}
    same_type = [other for other, topic in topics.items() if topic.type == type_name]
    similar = list(dict.fromkeys(difflib.get_close_matches(name, topics) + same_type))
    offer = (
        f"Similar topics: {', '.join(similar[:6])}" if similar else f"It has {', '.join(list(topics)[:12]) or 'none'}"
    )
    return f"The bag has no messages on {name}. {offer}."
