"""A driver's own message, read as each kind of sensor through `fields`."""

import math
import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from transforms3d.euler import euler2quat
from wire import ENCODINGS, Wire, header

from kbf_localization.errors import InputError
from kbf_localization.io.messages.decoder import Decoder
from kbf_localization.io.messages.layouts import lay_out
from kbf_localization.io.parameters.load import dump_settings, flatten, load_settings, parse_settings
from kbf_localization.maps.geodetic import Earth
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.runtime.pipeline import Pipeline

VENDOR = "v/msg/All"
MEMBERS = "float64 speed\nfloat32 rate\nint32 x_mm\nint32 y_mm\nfloat64 heading\nint32 lat\nint32 lon\nuint32 h_acc"
TYPES = {VENDOR: f"std_msgs/Header header\n{MEMBERS}\nfloat64[4] data\nstring id"}
PAGE = (Path(__file__).parents[2] / "docs/drivers.md").read_text()
DOCUMENTED = yaml.safe_load(re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[-1])
START = 1000.0


def settings_of(kind, **keys):
    return parse_settings({"sensors": {"s": {"kind": kind, "topic": "t", **keys}}, "map_landmarks": kind == "range"})


def decoded(values, encoding="little", **keys):
    wire, added = Wire(encoding, TYPES), []
    layout = lay_out(settings_of(**keys).sensors[0], VENDOR, wire.definitions(VENDOR), wire.ros1)
    Decoder(layout, 0, added.append, print, lambda *_: None).feed(wire.serialize(VENDOR, values), 1.0)
    return added[0]


def driven(sensors, values_at, **general):
    """The pipeline and its estimate after 10 s of messages on every topic."""
    wire, pipeline = Wire("little", TYPES), Pipeline(parse_settings({"sensors": sensors, **general}), Landmarks())
    feeds = [pipeline.connect(topic, VENDOR, wire.definitions(VENDOR)) for topic in pipeline.topics]
    for t in np.arange(201) / 20:
        for feed in feeds:
            feed(wire.serialize(VENDOR, {"header": header(START + t, "base_link"), **values_at(t)}), START + t)
        estimate = pipeline.tick(START + t)
    diagnostics = pipeline.diagnostics(START + t)
    assert all(sensor.fused >= 199 for sensor in diagnostics.sensors), diagnostics.sensors
    assert not {"unmeasured_axis", "bad_values"} & {each.code for each in diagnostics.findings}
    return estimate


def circling(t):
    """At 2 m/s and 0.2 rad/s, from the origin."""
    x, y = 10 * math.sin(0.2 * t), 10 - 10 * math.cos(0.2 * t)
    return {"speed": 7.2, "rate": 0.2, "x_mm": round(1e3 * x), "y_mm": round(1e3 * y), "heading": math.degrees(0.2 * t)}


@pytest.mark.parametrize("motion", ["planar", "spatial"])
@pytest.mark.parametrize(
    "sensors",
    [
        {"a": DOCUMENTED["wheels"], "b": {"kind": "imu", "topic": "gyro", "fields": {"vyaw": "rate"}, "learn": False}},
        {"a": DOCUMENTED["tag"]},
        {"a": DOCUMENTED["tag"] | {"kind": "odometry"}},
        {"a": DOCUMENTED["tag"] | {"differential": True}},
        {"a": DOCUMENTED["wheels"] | {"kind": "twist", "fields": {"vx": "speed", "vy": "data[0]", "vyaw": "rate"}}},
        {"a": DOCUMENTED["wheels"] | {"kind": "command", "fields": {"vx": "speed", "vyaw": "rate"}}},
    ],
    ids=["wheels and gyro", "pose", "odometry's pose", "differential", "twist", "command"],
)
def test_a_mapped_sensor_follows_a_circle(sensors, motion):
    estimate = driven(sensors, circling, motion=motion)
    assert estimate.pose[:2] == pytest.approx([10 * math.sin(2), 10 - 10 * math.cos(2)], abs=0.3)
    assert estimate.angles[2] == pytest.approx(2.0, abs=0.03)


def test_a_mapped_fix_places_the_base():
    latitude, longitude, _ = Earth((48.0, 11.0, 0.0)).from_map(30.0, -40.0, 0.0)
    fix = {"lat": round(latitude * 1e7), "lon": round(longitude * 1e7), "h_acc": 50}
    estimate = driven({"gps": DOCUMENTED["gps"]}, lambda _: fix, datum=[48.0, 11.0])
    assert estimate.pose[:2] == pytest.approx([30.0, -40.0], abs=0.02) and estimate.covariance[0] < 0.1**2


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_scale_is_for_lengths_and_a_factor_for_its_own_field(encoding):
    fields = {"vx": "speed", "vx_stddev": "h_acc", "vyaw": "rate*-2", "vyaw_variance": "data[1] * 4"}
    values = {"speed": 30.0, "h_acc": 5, "rate": 0.25, "data": [0.0, 0.01, 0.0, 0.0]}
    found = decoded(values, encoding, kind="twist", fields=fields, scale=0.1)
    assert found.values[:6] == pytest.approx([3.0, 0, 0, 0, 0, -0.5])
    assert (found.variances[0], found.variances[5]) == pytest.approx((0.25, 0.04))
    assert min(found.variances[1:5]) >= 1e3 and np.isnan(found.values[6:]).all() and found.array is None


def test_angles_become_a_quaternion():
    fields = {name: f"data[{k}]" for k, name in enumerate(("roll", "pitch", "yaw"))}
    x, y, z, w = decoded({"data": [0.3, -0.8, 2.9, 0.0]}, kind="imu", fields=fields).values[9:]
    assert abs(np.dot([w, x, y, z], euler2quat(0.3, -0.8, 2.9))) == pytest.approx(1.0)


def test_a_range_can_map_its_noise():
    keys = {"kind": "range", "fields": {"range": "x_mm", "bearing": "heading", "range_stddev": "h_acc"}, "scale": 1e-3}
    found = decoded({"x_mm": 4200, "heading": 0.5, "h_acc": 100, "id": "A1"}, **keys)
    assert (found.landmark, *found.values[:2], found.variances[0]) == pytest.approx(("A1", 4.2, 0.5, 0.01))
    assert settings_of(**keys).sensors[0].has_bearings


def test_the_mapping_survives_a_dump_and_the_parameters_of_a_node(tmp_path):
    settings = parse_settings({"sensors": DOCUMENTED})
    (tmp_path / "robot.yaml").write_text(dump_settings(settings))
    loaded = load_settings(tmp_path / "robot.yaml")
    assert flatten(loaded) == flatten(settings) and parse_settings(flatten(settings)) == settings


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"kind": "twist", "fields": {"x": "speed"}}, "fields: this kind has no value `x`. It has vx, vy"),
        ({"kind": "twist", "fields": {"vx_stddev": "speed"}}, "names no value"),
        ({"kind": "twist", "fields": {"vx": "speed / 3.6"}}, "is not a field's path"),
        ({"kind": "twist", "fields": {"vx": "speed * 0"}}, "is not a field's path"),
        ({"kind": "twist", "fields": {"vx": "speed", "vx_variance": "rate * -1"}}, "cannot be negative"),
        ({"kind": "twist", "fields": {"vx": "sped"}}, "Did you mean `speed`"),
        ({"kind": "twist"}, "Set `fields`"),
        ({"kind": "gnss", "fields": {"latitude": "lat"}}, "lacks longitude"),
        ({"kind": "pose", "fields": {"qz": "rate", "qw": "speed"}}, "lacks qx and qy"),
        ({"kind": "pose", "fields": dict.fromkeys(["qx", "qy", "qz", "qw", "yaw"], "rate")}, "both a quaternion"),
        ({"kind": "range", "fields": {"range": "speed"}, "range": "rate"}, "cannot go with `range`"),
    ],
)
def test_a_bad_mapping_says_what_is_wrong(keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        decoded({}, **keys)
