"""Every layout of range message, as a robot that stands at `POSE` would receive it."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from wire import RANGE, Wire, header, xyz

from kbf_localization.io.parameters.load import load_settings
from kbf_localization.settings.schema import SensorSettings

ROOT = Path(__file__).parents[2]
PACKAGE = "kbf_test_msgs"
POSE = (3.0, 2.0, 0.0)
NUMBERED = {"0": (0.0, 0.0), "1": (9.0, 0.0), "2": (9.0, 7.0), "3": (0.0, 7.0)}
NAMED = {"123E5": (1.0, -1.0), "C694": (8.0, 1.0), "007": (5.0, 6.0)}
LANDMARKS = "id,x,y\n" + "".join(f"{name},{x},{y}\n" for name, (x, y) in (NUMBERED | NAMED).items())
OPTICAL = (0.0, 0.0, 0.0, -math.pi / 2, 0.0, -math.pi / 2)


class Driver(NamedTuple):
    """`messages` are rows of topic, type and values."""

    sensors: list
    messages: list


def wire(encoding="little"):
    files = (ROOT / "test/interfaces" / PACKAGE / "msg").glob("*.msg")
    return Wire(encoding, {f"{PACKAGE}/msg/{file.stem}": file.read_text() for file in files})


def ready(name):
    """The range sensor of a file in config/."""
    return load_settings(ROOT / "config" / f"{name}.yaml").sensors[-1]


def drivers(at):
    """By name. Each topic is in a namespace of that name, and `at` stamps the headers."""
    seen = {name: (x - POSE[0], y - POSE[1]) for name, (x, y) in (NUMBERED | NAMED).items()}
    metres = {name: math.hypot(*offset) for name, offset in seen.items()}
    optical = {name: {"position": xyz(-left, 0.0, ahead)} for name, (ahead, left) in seen.items()}
    numbered = {int(name): metres[name] for name in NUMBERED}
    nodes = [{"id": number, "dis": value} for number, value in numbered.items()]
    stamped, camera = {"header": header(at, "base_link")}, {"header": header(at, "camera_optical")}
    sightings = [
        {"id": number, "range": value, "yaw": math.atan2(*seen[str(number)][::-1])}
        for number, value in numbered.items()
    ]
    markers = [{"marker_id": int(name), "ids": [int(name)], "id": name, "pose": optical[name]} for name in NUMBERED]
    aruco, found = replace(ready("aruco"), mount=OPTICAL), {}

    def add(name, kind, messages, sensor=None, part="", **keys):
        kind = kind if "/" in kind else f"{PACKAGE}/msg/{kind}"
        sensor = sensor or SensorSettings(name=name, kind="range", topic=f"{part or 'tag'}/distance")
        topic = f"/{name}/{sensor.topic.lstrip('/')}"
        driver = found.setdefault(name, Driver([], []))
        driver.sensors.append(replace(sensor, name=name + part, topic=topic, **keys))
        driver.messages.extend((topic, kind, values) for values in messages)

    add("range", RANGE, [{"header": header(at, name), "range": metres[name]} for name in NAMED])
    for name in NUMBERED:
        each = {"part": f"anchor_{name}", "landmark": name}
        add("range_topics", RANGE, [stamped | {"range": metres[name]}], **each)
        add("float_topics", "std_msgs/msg/Float64", [{"data": metres[name]}], range="data", **each)
        add(
            "device_range",
            "DeviceRange",
            [{"distance": round(metres[name] * 1e3)}],
            range="distance",
            scale=1e-3,
            **each,
        )
    add("nooploop", "NodeFrame", [{"id": 9, "nodes": nodes}], ready("nooploop"))
    add("tag_frame", "TagFrame", [{"dis_arr": [*numbered.values(), 0.0, 0.0, 0.0, 0.0]}], items="dis_arr", id="index")
    tags = [{"id": 5, "anchors": nodes}, {"id": 6, "anchors": [{"id": 0, "dis": 20.0}]}]
    add("nested", "TagList", [{"tags": tags}], items="tags.anchors", range="dis", where=(("tags.id", "5"),))
    anchors = [{"id": name, "dist": metres[name]} for name in NAMED]
    add("dwm1001", "AnchorList", [{"measurements": anchors}], ready("dwm1001"))
    millimetres = [{"anchor_id": number, "range": round(value * 1e3)} for number, value in numbered.items()]
    add("pozyx", "Ranging", millimetres, ready("pozyx"))
    beacons = [{"address_hedge": 14, "address_beacon": key, "distance_m": value} for key, value in numbered.items()]
    beacons.append({"address_hedge": 15, "address_beacon": 0, "distance_m": 20.0})
    add("marvelmind", "BeaconDistance", beacons, ready("marvelmind"), where=(("address_hedge", "14"),))
    add("mrpt", "Observation", [stamped | {"sensed_data": sightings}], ready("mrpt"))
    nameless = [*sightings[:3], sightings[3] | {"id": -1}]
    add("mrpt_bearing", "Observation", [stamped | {"sensed_data": nameless}], ready("mrpt"), bearing="yaw")
    add("aruco", "MarkerList", [camera | {"markers": markers}], aruco)
    add("id_array", "MarkerList", [camera | {"markers": markers}], aruco, id="ids[0]")
    add("id_text", "MarkerList", [camera | {"markers": markers}], aruco, id="id")
    arrays = camera | {"marker_ids": list(numbered), "poses": [optical[name] for name in NUMBERED]}
    add("side_by_side", "MarkerArrays", [arrays], aruco, items="poses", id="marker_ids", position="position")
    return found
