"""Proposes settings for a bag: the sensors of standard types, and a field mapping for each topic that holds ranges."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from kbf_localization.errors import InputError
from kbf_localization.io.bags.reader import Bag
from kbf_localization.io.bags.types import definitions_of
from kbf_localization.io.files.commented import Prompt
from kbf_localization.io.messages.definitions import Definitions
from kbf_localization.io.messages.plan import Plan
from kbf_localization.io.tf.static_tree import frame_aliases
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import POSITION
from kbf_localization.registry import KINDS, POSES, RANGE_MESSAGE, TWIST_AXES
from kbf_localization.runtime.find_sensors import (
    NOT_A_FIX,
    no_sensor_found,
    other_robots,
    rivalry,
    sensor_name,
    standard_sensors,
)
from kbf_localization.settings.schema import SensorSettings, Settings
from kbf_localization.tools.check.evidence import Evidence, gather_evidence, motion_of
from kbf_localization.tools.check.field_mapping import Guess, guess_mapping

# Their `ranges` and `markers` are not of landmarks.
UNRELATED = ("sensor_msgs/", "visualization_msgs/", "geometry_msgs/", "nav_msgs/", "rcl_interfaces/", "rosgraph_msgs/")
BASE_NAME = re.compile(r"(?<![a-z])(base|body|chassis)(_link|_footprint)?$")
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
SAMPLED = 500  # messages
LEAST_STREAM = 10  # messages
USUAL_RANGE = 5.0  # m, where no landmarks give the size of the place
FASTEST_TAG = 20.0  # m/s
FARTHEST_TAG = 500.0  # m from the origin


@dataclass
class Proposal:
    """`remarks` say what was guessed, by sensor, and `prompts` by key. `unused` has a line for each idle topic."""

    settings: Settings
    remarks: dict[str, list[str]] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)
    prompts: list[Prompt] = field(default_factory=list)


def propose(bag: Bag, landmark_file: Path | None, landmarks: Landmarks) -> Proposal:
    standard, truth, notes = standard_sensors(bag, {})
    sensors = {name: SensorSettings(name=name, **keys) for name, keys in standard.items()}
    remarks, others = {}, other_robots(bag.topics)
    for name, topic in sorted(bag.topics.items()):
        if topic.count >= LEAST_STREAM and topic.type in POSES and not NOT_A_FIX.search(name):
            notes.setdefault(name, f"{name}: not used. If it is the robot's place in the map, add it as `kind: pose`.")
        if not topic.count or (topic.type.startswith(UNRELATED) and topic.type != RANGE_MESSAGE):
            continue
        if name.startswith(others):
            notes[name] = f"{name}: not used; it may be another robot's"
            continue
        try:
            mapped = _map(bag, name, landmarks)
        except InputError as error:
            notes[name] = f"{name}: not used. {error}"
            continue
        if mapped is not None:
            sensor = sensor_name(name, sensors)
            keys, remarks[sensor] = mapped
            sensors[sensor] = SensorSettings(name=sensor, kind="range", topic=name, **keys)
    if not sensors:
        raise no_sensor_found(bag, notes.values())
    if any(each.traits.sees_landmarks and (landmark_file or each.id) for each in sensors.values()):
        for tag in [each for each in sensors.values() if each.traits.gives_pose]:
            notes[tag.topic] = f"{sensors.pop(tag.name).topic}: not used; {rivalry(KINDS['range'])}"
    used = {truth, *(sensor.topic for sensor in sensors.values())}
    path = None if landmark_file is None else str(landmark_file.resolve())
    settings = Settings(sensors=tuple(sensors.values()), ground_truth=truth, landmarks=path)
    evidence = gather_evidence(bag, settings, landmarks)
    prompts = [*_frames(settings, evidence), *_tag_units(settings, evidence)]
    settings = _answered(settings, prompts)
    motion, why = motion_of(bag, settings, landmarks, evidence)
    prompts.append(Prompt("motion", motion, why))
    if motion == "spatial" and all(not each.traits.inertial for each in settings.sensors):
        why = "There is no IMU to give the rates of roll and pitch."
        prompts += [Prompt("use", TWIST_AXES, why, each.name) for each in settings.sensors if each.traits.wheeled]
    unused = [note for topic, note in notes.items() if topic not in used]
    return Proposal(_answered(settings, prompts), remarks, unused, prompts)


def _answered(settings: Settings, prompts: list[Prompt]) -> Settings:
    def keys(sensor: str | None) -> dict[str, Any]:
        return {each.key: each.value for each in prompts if each.sensor == sensor}

    return replace(settings, sensors=tuple(replace(each, **keys(each.name)) for each in settings.sensors), **keys(None))


def _frames(settings: Settings, evidence: Evidence) -> Iterator[Prompt]:
    """The robot's own names, where they are not the usual ones."""
    odom, child = evidence.odometry_frames
    bases = [frame for frame in (child, *sorted(evidence.tree.frames)) if BASE_NAME.search(frame)]
    if bases and evidence.tree.lookup(settings.base_frame, bases[0]) is None:
        yield Prompt("base_frame", bases[0], f"The bag has this frame, and does not join it to {settings.base_frame}.")
    if "odom" in odom and odom != settings.odom_frame and child in bases and odom != child:
        yield Prompt("odom_frame", odom, "As the odometry names it.")


def _tag_units(settings: Settings, evidence: Evidence) -> Iterator[Prompt]:
    for sensor in (each for each in settings.sensors if each.traits.gives_pose):
        places = evidence.block(sensor, POSITION)
        size = float(np.median(np.linalg.norm(places, axis=1))) if len(places) else 0.0
        speed = np.percentile(np.linalg.norm(np.diff(places, axis=0), axis=1), 75) if len(places) > 1 else 0.0
        if size and speed > FASTEST_TAG:
            unit = _nearest_unit(size, USUAL_RANGE)
            why = f"Check: it is typically {size:.0f} from the origin, so its positions are taken to be in {unit}."
            yield Prompt("scale", UNITS[unit], why, sensor.name)
        elif size > FARTHEST_TAG:
            why = f"Fill in: it is typically {size:.0f} from the origin. Give 0.001 if that is in mm, or 0.01 if in cm."
            yield Prompt("scale", 1.0, why, sensor.name)


def _map(bag: Bag, topic: str, landmarks: Landmarks) -> tuple[dict[str, Any], list[str]] | None:
    """A range sensor's keys, and a remark on each guess."""
    type_name, definitions = definitions_of(bag.topics[topic])
    guess = guess_mapping(topic, type_name, definitions)
    if guess is None:
        return None
    keys, remarks = guess.keys, []
    seen = _sample(bag, topic, type_name, definitions, guess)
    if type_name == RANGE_MESSAGE:
        del keys["range"]
    else:
        remarks.append(f"The mapping is guessed from the fields of {type_name}.")
    if "bearing" in keys and set(seen[keys["bearing"]]) <= {"0"}:
        del keys["bearing"]

    frames = set(seen.get("header.frame_id", ()))
    if "id" not in keys and (len(frames) > 1 or frames & frame_aliases(landmarks.ids).keys()):
        keys["id"] = "header.frame_id"
    elif "id" not in keys and "items" in keys:
        keys["id"] = "none"
    elif "id" not in keys:
        keys["landmark"] = _landmark_in(topic, landmarks)
        remarks.append("`landmark` is guessed from the topic. Keep it only if this robot measures it.")

    lengths = [value for text in seen[guess.length].elements() if 0 < (value := abs(float(text))) < math.inf]
    if lengths and (unit := _unit(guess, typical := float(np.median(lengths)), landmarks)) != "m":
        keys["scale"] = UNITS[unit]
        remarks.append(f"A typical value is {typical:g}, so they are taken to be in {unit}.")
    if guess.tag and len(tags := seen[guess.tag]) > 1:
        keys["where"] = ((guess.tag, tags.most_common(1)[0][0]),)
        remarks.append(f"`{guess.tag}` takes the values {', '.join(sorted(tags)[:8])}. Set `where` to this robot's.")
    for flag in guess.flags:
        if set(seen[flag]) == {"0", "1"}:
            remarks.append(f"`{flag}` is 0 or 1. If 0 marks a bad reading, add `{flag}: 1` to `where`.")
    return keys, remarks


def _sample(bag: Bag, topic: str, type_name: str, definitions: Definitions, guess: Guess) -> dict[str, Counter[str]]:
    """The values that the first messages have in the fields of interest."""
    plan = Plan(type_name, definitions, bag.topics[topic].ros1, guess.keys.get("items"))
    wanted = [guess.length, guess.tag, guess.keys.get("bearing"), "header.frame_id", *guess.flags]
    paths = [path for path in wanted if path and plan.type_of(path)]
    for path in paths:
        plan.text(path)
    reader = plan.build()
    seen: dict[str, Counter[str]] = {path: Counter() for path in paths}
    for _, _, data in islice(bag.messages([topic]), SAMPLED):
        reader.read(data)
        for item in reader.items():
            for path, value in zip(paths, item, strict=True):
                seen[path][value if isinstance(value, str) else repr(value).removesuffix(".0")] += 1
    return seen


def _landmark_in(topic: str, landmarks: Landmarks) -> str:
    """The last part of the name that is a landmark's id, else the last with a digit in it."""
    parts = topic.split("/")[::-1]
    words = [word for part in parts for word in (part, *part.split("_")[::-1], *re.findall(r"\d+", part))]
    numbered = [part for part in parts if re.search(r"\d", part)]
    return [*(word for word in words if word in landmarks.ids), *numbered, parts[0]][0]


def _unit(guess: Guess, typical: float, landmarks: Landmarks) -> str:
    if guess.unit:
        return guess.unit
    usual = max(USUAL_RANGE, float(np.ptp(landmarks.positions[:, :2], axis=0).max()) / 2 if len(landmarks) else 0.0)
    if typical < 20 * usual and not guess.is_integer:
        return "m"
    return _nearest_unit(typical, usual)


def _nearest_unit(typical: float, usual: float) -> str:
    return min(UNITS, key=lambda unit: abs(math.log(typical * UNITS[unit] / usual)))
