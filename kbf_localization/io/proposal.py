"""Proposes settings for a bag: the sensors of standard types, and a field mapping for each topic that holds ranges."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from kbf_localization.errors import InputError
from kbf_localization.io.bag_types import definitions_of
from kbf_localization.io.bags import Bag
from kbf_localization.io.definitions import Definitions
from kbf_localization.io.discovery import no_sensor_found, other_robots, sensor_name, standard_sensors
from kbf_localization.io.guessing import Guess, guess_mapping
from kbf_localization.io.layouts import RANGE_MESSAGE
from kbf_localization.io.plan import Plan
from kbf_localization.io.transforms import frame_aliases
from kbf_localization.models.landmarks import Landmarks
from kbf_localization.models.settings import SensorSettings, Settings

# Their `ranges` and `markers` are not of landmarks.
UNRELATED = ("sensor_msgs/", "visualization_msgs/", "geometry_msgs/", "nav_msgs/", "rcl_interfaces/", "rosgraph_msgs/")
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
SAMPLED = 500  # messages
USUAL_RANGE = 5.0  # m, where no landmarks give the size of the place


@dataclass
class Proposal:
    """`remarks` say what was guessed, by sensor. `unused` has a line on each topic that was passed over."""

    settings: Settings
    remarks: dict[str, list[str]] = field(default_factory=dict)
    unused: list[str] = field(default_factory=list)


def propose(bag: Bag, landmark_file: Path | None, landmarks: Landmarks) -> Proposal:
    standard, truth, notes = standard_sensors(bag, {})
    sensors = {name: SensorSettings(name=name, **keys) for name, keys in standard.items()}
    remarks, others = {}, other_robots(bag.topics)
    for name, topic in sorted(bag.topics.items()):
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
    used = {truth, *(sensor.topic for sensor in sensors.values())}
    path = None if landmark_file is None else str(landmark_file.resolve())
    settings = Settings(sensors=tuple(sensors.values()), ground_truth=truth, landmarks=path)
    return Proposal(settings, remarks, [note for topic, note in notes.items() if topic not in used])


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
    named = guess.length.rpartition("_")[2].lower()
    if named in UNITS:
        return named
    usual = max(USUAL_RANGE, float(np.ptp(landmarks.positions[:, :2], axis=0).max()) / 2 if len(landmarks) else 0.0)
    if typical < 20 * usual and not guess.is_integer:
        return "m"
    return min(UNITS, key=lambda unit: abs(math.log(typical * UNITS[unit] / usual)))
