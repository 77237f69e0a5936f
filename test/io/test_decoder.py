from math import isnan, nan

import numpy as np
import pytest
from wire import ENCODINGS, IMU, ODOMETRY, RANGE, Wire, header, xyz

from kbf_localization.errors import InputError
from kbf_localization.io.messages.decoder import Decoder
from kbf_localization.io.messages.layouts import lay_out
from kbf_localization.settings.schema import SensorSettings

VENDOR = {
    "v/msg/Node": "uint8 role\nuint8 id\nfloat32 dis\nfloat32 rssi",
    "v/msg/Nodes": "uint8 role\nuint8 id\nuint32 time\nfloat32[3] pos_3d\nNode[] nodes\nbool valid",
    "v/msg/Fixed": "uint8 id\nfloat32[4] dis_arr",
    "v/msg/Tag": "Node[] anchors\nuint8 id",
    "v/msg/Tags": "Tag[] tags",
    "v/msg/Named": "string id\nfloat64 dist",
    "v/msg/Measurements": "Named[] measurements",
    "v/msg/Millimetres": "uint64 anchor_id\nint32 range\nuint32 distance",
    "v/msg/Beacon": "uint8 address_hedge\nuint8 address_beacon\nfloat64 distance_m\nfloat32 gain",
    "v/msg/Sensed": "float64 range\nfloat64 yaw\nint32 id",
    "v/msg/Observation": "std_msgs/Header header\nSensed[] sensed_data",
    "v/msg/Marker": "int32[] ids\ngeometry_msgs/Pose pose",
    "v/msg/Markers": "std_msgs/Header header\nMarker[] markers",
    "v/msg/Parallel": "string[] names\nint64[] marker_ids\ngeometry_msgs/Pose[] poses",
    "v/msg/Ranges": "sensor_msgs/Range[] ranges",
}
NODES = [{"id": 3, "dis": 1.5}, {"id": 200, "dis": 2.5}]
TAGS = {"tags": [{"anchors": NODES, "id": 1}, {"anchors": [], "id": 2}, {"anchors": NODES[:1], "id": 7}]}
BEACON = {"address_hedge": 14, "address_beacon": 2, "distance_m": 4.0, "gain": 0.1}
BEACON_KEYS = {"id": "address_beacon", "range": "distance_m"}
NODE_KEYS = {"items": "nodes", "id": "id", "range": "dis"}
POSE = {"position": xyz(1.0, 2.0, 3.0)}
PARALLEL = {"names": ["a", "bcd"], "marker_ids": [5, 6], "poses": [POSE] * 3}


@pytest.fixture(scope="module", params=ENCODINGS)
def wire(request):
    return Wire(request.param, VENDOR)


def decode(wire, name, values, kind="range", cut=None, **keys):
    """The measurements, the reasons for drops, and the frames seen."""
    added, dropped, frames = [], [], []
    layout = lay_out(SensorSettings(name="s", kind=kind, topic="t", **keys), name, wire.definitions(name), wire.ros1)
    decoder = Decoder(layout, 2, added.append, lambda _, why: dropped.append(why), lambda _, at: frames.append(at))
    decoder.feed(wire.serialize(name, values)[:cut], 9.0)
    return added, dropped, frames


@pytest.mark.parametrize(
    ("name", "values", "keys", "expected"),
    [
        (RANGE, {"header": header(1, "A1"), "range": 2.0}, {}, [("A1", 2.0)]),
        (RANGE, {"range": 2.0}, {"landmark": "0x604F"}, [("0x604F", 2.0)]),
        (RANGE, {"header": header(1, "A1"), "range": 2.0}, {"id": "none"}, [(None, 2.0)]),
        ("v/msg/Ranges", {"ranges": [{"header": header(1, "B"), "range": 2.0}]}, {"items": "ranges"}, [("B", 2.0)]),
        ("v/msg/Nodes", {"id": 9, "nodes": NODES}, NODE_KEYS, [("3", 1.5), ("200", 2.5)]),
        ("v/msg/Nodes", {"nodes": []}, NODE_KEYS, []),
        ("v/msg/Nodes", {"id": 9, "nodes": NODES}, NODE_KEYS | {"where": (("id", "3"),)}, []),
        ("v/msg/Nodes", {"nodes": NODES}, NODE_KEYS | {"where": (("nodes.id", "3"),)}, [("3", 1.5)]),
        ("v/msg/Nodes", {"nodes": NODES[:1], "valid": 1}, NODE_KEYS | {"where": (("valid", "true"),)}, [("3", 1.5)]),
        (
            "v/msg/Fixed",
            {"dis_arr": [1, 2, 0, 4]},
            {"items": "dis_arr", "id": "index", "range": "."},
            [("0", 1), ("1", 2), ("2", 0), ("3", 4)],
        ),
        ("v/msg/Fixed", {"dis_arr": [1, 2, 0, 4]}, {"range": "dis_arr[3]", "landmark": "D"}, [("D", 4)]),
        ("v/msg/Tags", TAGS, NODE_KEYS | {"items": "tags[].anchors[]"}, [("3", 1.5), ("200", 2.5), ("3", 1.5)]),
        ("v/msg/Tags", TAGS, NODE_KEYS | {"items": "tags.anchors", "where": (("tags.id", "7"),)}, [("3", 1.5)]),
        (
            "v/msg/Measurements",
            {"measurements": [{"id": "123E5", "dist": 3.0}]},
            {"items": "measurements", "range": "dist"},
            [("123E5", 3.0)],
        ),
        ("std_msgs/msg/Float64", {"data": 3.0}, {"range": "data", "landmark": "A"}, [("A", 3.0)]),
        ("v/msg/Millimetres", {"distance": 2500}, {"range": "distance", "id": "none", "scale": 1e-3}, [(None, 2.5)]),
        (
            "v/msg/Millimetres",
            {"anchor_id": 2**64 - 2, "range": -500},
            {"id": "anchor_id", "scale": 1e-3},
            [(str(2**64 - 2), -0.5)],
        ),
        ("v/msg/Beacon", BEACON, BEACON_KEYS | {"where": (("address_hedge", "0x0E"), ("gain", "0.1"))}, [("2", 4.0)]),
        ("v/msg/Beacon", BEACON, BEACON_KEYS | {"where": (("address_hedge", "15"),)}, []),
        ("v/msg/Beacon", BEACON, BEACON_KEYS | {"id": "distance_m"}, [("4", 4.0)]),
    ],
)
def test_range_layouts(wire, name, values, keys, expected):
    added, dropped, _ = decode(wire, name, values, **keys)
    assert [(each.landmark, each.values[0]) for each in added] == expected
    assert not dropped


def test_bearing_stamp_frame_and_an_unidentified_landmark(wire):
    values = {"header": header(5.25, "laser"), "sensed_data": [{"range": 200.0, "yaw": 0.5, "id": -1}]}
    (seen,), _, frames = decode(wire, "v/msg/Observation", values, items="sensed_data", bearing="yaw", scale=0.01)
    assert (seen.sensor, seen.stamp, seen.received, seen.landmark, frames) == (2, 5.25, 9.0, None, ["laser"])
    np.testing.assert_equal(seen.values, [2.0, 0.5] + [nan] * 11)


@pytest.mark.parametrize(
    ("name", "keys", "ids"),
    [
        ("v/msg/Markers", {"items": "markers", "id": "ids", "position": "pose.position"}, ["4", "5 6", None]),
        ("v/msg/Markers", {"items": "markers", "id": "ids[0]", "position": "pose.position"}, ["4", "5", None]),
        ("v/msg/Parallel", {"items": "poses", "id": "marker_ids", "position": "position"}, ["5", "6", None]),
        ("v/msg/Parallel", {"items": "poses", "id": "names", "position": "position"}, ["a", "bcd", None]),
    ],
)
def test_lists_of_poses(wire, name, keys, ids):
    markers = [{"ids": each, "pose": POSE} for each in ([4], [5, 6], [])]
    added, _, _ = decode(wire, name, PARALLEL | {"markers": markers}, scale=2.0, **keys)
    assert [each.landmark for each in added] == ids
    np.testing.assert_equal(added[2].values, [nan] * 6 + [2, 4, 6] + [nan] * 4)


def test_no_header_means_no_stamp_and_no_frame_and_an_id_is_no_frame(wire):
    (seen,), _, frames = decode(wire, "v/msg/Beacon", BEACON, **BEACON_KEYS)
    assert isnan(seen.stamp)
    assert frames == decode(wire, RANGE, {"header": header(1, "A1")})[2] == [None]


@pytest.mark.parametrize(
    ("low", "high", "kept"), [(0, 0, True), (1, 0, True), (5, 5.5, True), (6, 0, False), (0, 4, False)]
)
def test_range_limits(wire, low, high, kept):
    added, dropped, _ = decode(wire, RANGE, {"range": 5.0, "min_range": low, "max_range": high})
    assert (len(added), dropped) == ((1, []) if kept else (0, ["outside the message's limits"]))


def test_range_variance_is_scaled():
    (seen,), _, _ = decode(Wire(), RANGE, {"range": 8.0, "variance": 4.0}, scale=0.5)
    assert (seen.values[0], seen.variances[0]) == (4.0, 1.0)


def test_odometry(wire):
    values = {
        "header": header(3, "odom"),
        "child_frame_id": "base",
        "twist": {"twist": {"linear": xyz(0, 1, 2), "angular": xyz(3, 4, 5)}, "covariance": range(100, 136)},
        "pose": {"pose": {"position": xyz(6, 7, 8), "orientation": xyz(9, 10, 11, 12)}, "covariance": range(-1, 35)},
    }
    (seen,), _, frames = decode(wire, ODOMETRY, values, "odometry")
    assert (seen.values, frames) == (list(range(13)), ["base"])
    np.testing.assert_equal(seen.variances, [*range(100, 136, 7), *range(-1, 35, 7), nan])


@pytest.mark.parametrize(
    ("block", "entries"),
    [("linear_acceleration", (0, 1, 2)), ("angular_velocity", (3, 4, 5)), ("orientation", (9, 10, 11, 12))],
)
def test_an_imu_block_marked_minus_one_is_not_given(wire, block, entries):
    values = {"linear_acceleration": xyz(0, 1, 2), "angular_velocity": xyz(3, 4, 5), "orientation": xyz(9, 10, 11, 12)}
    (seen,), _, _ = decode(wire, IMU, values | {f"{block}_covariance": [-1] + [0] * 8}, "imu")
    np.testing.assert_equal(seen.values, [nan if at in (6, 7, 8, *entries) else at for at in range(13)])


def test_a_cut_message_is_dropped_whole(wire):
    assert decode(wire, "v/msg/Nodes", {"nodes": NODES}, cut=-8, **NODE_KEYS)[:2] == ([], ["malformed"])


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        (NODE_KEYS | {"range": "dist"}, "it has role, id, dis, rssi. Did you mean `dis`"),
        (NODE_KEYS | {"items": "node"}, r"pos_3d\[\], nodes\[\], valid"),
        (NODE_KEYS | {"items": "time"}, "not a list"),
        (NODE_KEYS | {"range": "."}, "is a v/msg/Node, with role"),
        (NODE_KEYS | {"id": "header.frame_id"}, "set `landmark`"),
        (NODE_KEYS | {"where": (("role", "tag"),)}, "a uint8"),
        ({"range": "nodes.dis"}, "Name it as `items`"),
        ({"range": "pos_3d"}, "is a list"),
        ({"range": "pos_3d[3]"}, "no element 3"),
        ({"range": "time", "id": "index"}, "needs `items`"),
        ({"kind": "imu"}, "imu is read from sensor_msgs/msg/Imu"),
    ],
)
def test_a_wrong_mapping_says_what_exists(wire, keys, advice):
    with pytest.raises(InputError, match=advice):
        decode(wire, "v/msg/Nodes", {}, **keys)
