"""Coverage-guided fuzzing, from a message's bytes to the estimate. docs/limits.md says how to build for it.

An input is a byte that picks the filter and the encoding, then messages: a byte for the topic, one for the time
since the last, two for the length, and the bytes.
"""

import math
import struct
import sys
from functools import cache
from pathlib import Path

import numpy as np
from wire import ENCODINGS, IMU, ODOMETRY, RANGE, TF, Wire, header, link, odometry, xyz

from kbf_localization.io.messages.layouts import lay_out
from kbf_localization.io.parameters.load import parse_settings
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.runtime.pipeline import Pipeline

TYPES = {
    "uwb/msg/Anchor": "string id\nfloat32 dis\ngeometry_msgs/Point point",
    "uwb/msg/Tag": "uint8 id\nuwb/Anchor[] anchors\nfloat64[] spare",
    "uwb/msg/Frame": "string[] notes\nuwb/Tag[] tags\nuint16[3] dis_arr",
}
TOPICS = {"odom": ODOMETRY, "imu": IMU, "range": RANGE, "frame": "uwb/msg/Frame", "truth": ODOMETRY, "/tf_static": TF}
ON_FRAME = {"kind": "range", "topic": "frame"}
SENSORS = {
    "wheels": {"kind": "odometry", "topic": "odom"},
    "imu": {"kind": "imu", "topic": "imu", "use": ["vyaw", "ax", "ay", "yaw"]},
    "single": {"kind": "range", "topic": "range"},
    "nested": ON_FRAME | {"items": "tags.anchors", "id": "id", "range": "dis", "where": {"tags.id": 0}},
    "markers": ON_FRAME | {"items": "tags.anchors", "id": "id", "position": "point"},
    "array": ON_FRAME | {"items": "dis_arr", "id": "index", "range": ".", "scale": 0.001},
}
MAP = Landmarks(("0", "1", "2"), np.array([[3.0, 4.0, 0.0], [-4.0, 3.0, 0.0], [0.0, -5.0, 0.0]]))
FILTERS = (
    {"filter": "ekf", "initial_pose": [0, 0, 0]},
    {"filter": "ukf", "initial_pose": [0, 0, 0]},
    {"filter": "particle", "particles": 100, "initial_pose": [0, 0, 0]},
    {"filter": "ekf"},
)
MODES = [(keys, encoding) for keys in FILTERS for encoding in ENCODINGS]
PREFIX = struct.Struct("<BbH")
START, STEP = 100.0, 0.05
LAYOUTS = {}


@cache
def prepared(mode):
    keys, encoding = MODES[mode]
    wire = Wire(encoding, TYPES)
    settings = parse_settings({"sensors": SENSORS, "ground_truth": "truth", "landmarks": __file__, **keys})
    return wire, settings, {name: wire.definitions(name) for name in TOPICS.values()}


def run(data):
    """Returns the number of estimates, each of them finite."""
    wire, settings, definitions = prepared(data[0] % len(MODES) if data else 0)
    pipeline = Pipeline(settings, MAP)
    feeds = [pipeline.connect(topic, name, definitions[name], wire.ros1) for topic, name in TOPICS.items()]
    at, now, estimates = 1, START, 0
    while at + PREFIX.size <= len(data):
        topic, steps, length = PREFIX.unpack_from(data, at)
        at += PREFIX.size + length
        now += steps * STEP
        feeds[topic % len(feeds)](data[at - length : at], now)
        if each := pipeline.tick(now) or pipeline.tick_locally():
            estimates += 1
            poses, spreads = each.pose + each.local_pose, each.covariance + each.local_covariance
            assert all(map(math.isfinite, [each.stamp, *poses, *spreads, *each.twist, *each.twist_covariance]))
    pipeline.diagnostics(now)
    return estimates


def seed(mode, rounds=3):
    """A short, sound drive."""
    wire, data = prepared(mode)[0], bytes([mode])
    anchors = [{"id": name, "dis": 5.0, "point": xyz(*at)} for name, at in zip(MAP.ids, MAP.positions, strict=True)]
    for step in range(rounds):
        now = START + (step + 1) * STEP
        messages = (
            odometry(now, 0.1),
            {"header": header(now, "imu"), "orientation": xyz(0, 0, 0, 1), "linear_acceleration": xyz(0, 0, 9.8)},
            {"header": header(now, str(step % 3)), "range": 5.0},
            {"notes": ["ok"], "tags": [{"anchors": anchors, "spare": [1.0]}], "dis_arr": [5000] * 3},
            odometry(now),
            {"transforms": [link("base_link", "imu")]},
        )
        for topic, (name, values) in enumerate(zip(TOPICS.values(), messages, strict=True)):
            message = wire.serialize(name, values)
            data += PREFIX.pack(topic, topic == 0, len(message)) + message
    return data


def lay_out_once(sensor, type_name, definitions, ros1):
    """Laying a type out takes longer than the rest of a run, and no input has a say in it."""
    if (sensor.name, ros1) not in LAYOUTS:
        LAYOUTS[sensor.name, ros1] = lay_out(sensor, type_name, definitions, ros1)
    return LAYOUTS[sensor.name, ros1]


if __name__ == "__main__":
    import atheris

    sys.modules[Pipeline.__module__].lay_out = lay_out_once
    corpus = Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    for number in range(len(MODES)):
        (corpus / f"seed{number}").write_bytes(seed(number))
    atheris.Setup(sys.argv, run)
    atheris.Fuzz()
