"""Serialized messages and bags for tests, made by rosbags from plain dictionaries."""

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from kbf_localization.io.messages.definitions import parse_definitions

ENCODINGS = ("little", "big", "ros1")
IMU, ODOMETRY, RANGE = "sensor_msgs/msg/Imu", "nav_msgs/msg/Odometry", "sensor_msgs/msg/Range"
TF = "tf2_msgs/msg/TFMessage"


class Wire:
    """`types` are further definitions, by name."""

    def __init__(self, encoding="little", types=(), standard=True):
        self.encoding, self.ros1 = encoding, encoding == "ros1"
        self.store = get_typestore(Stores.EMPTY if not standard else Stores.ROS1_NOETIC if self.ros1 else Stores.LATEST)
        if standard and self.ros1:
            types = {TF: "geometry_msgs/TransformStamped[] transforms", **dict(types)}
        for name, text in dict(types).items():
            self.store.register(get_types_from_msg(text, name))

    def definitions(self, name):
        return parse_definitions(name, self.store.generate_msgdef(name, ros_version=1 if self.ros1 else 2)[0])

    def serialize(self, name, values):
        message = self._build(Nodetype.NAME, name, values)
        if self.ros1:
            return bytes(self.store.serialize_ros1(message, name))
        return bytes(self.store.serialize_cdr(message, name, little_endian=self.encoding == "little"))

    def deserialize(self, name, data):
        return (self.store.deserialize_ros1 if self.ros1 else self.store.deserialize_cdr)(data, name)

    def write_bag(self, path, messages, storage="MCAP", compression=None):
        """`messages` are rows of topic, type, seconds and values."""
        if self.ros1:
            writer = rosbag1.Writer(path)
        else:
            writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
        if compression:
            writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
        connections = {}
        with writer:
            for topic, name, seconds, values in messages:
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, name, typestore=self.store)
                writer.write(connections[topic], round(seconds * 1e9), self.serialize(name, values))
        return path

    def _build(self, node, detail, value):
        """What `value` leaves out is zero or empty."""
        if node == Nodetype.NAME:
            fields = self.store.fielddefs[detail][1]
            return self.store.types[detail](**{key: self._build(*of, (value or {}).get(key)) for key, of in fields})
        if node == Nodetype.BASE:
            return value if value is not None else "" if detail[0] == "string" else 0
        element, count = detail
        given = value if value is not None else [None] * (count if node == Nodetype.ARRAY else 0)
        elements = [self._build(*element, each) for each in given]
        is_number = element[0] == Nodetype.BASE and element[1][0] != "string"
        return np.array(elements, dtype=element[1][0]) if is_number else elements


def header(seconds, frame=""):
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return {"stamp": {"sec": sec, "nanosec": nanosec}, "frame_id": frame}


def xyz(*values):
    return dict(zip("xyzw", values, strict=False))


def link(parent, child, translation=(0, 0, 0), rotation=(0, 0, 0, 1)):
    transform = {"translation": xyz(*translation), "rotation": xyz(*rotation)}
    return {"header": header(0, parent), "child_frame_id": child, "transform": transform}


def odometry(seconds, speed=0.0, frame="base_link"):
    return {
        "header": header(seconds, "odom"),
        "child_frame_id": frame,
        "pose": {"pose": {"orientation": xyz(0.0, 0.0, 0.0, 1.0)}},
        "twist": {"twist": {"linear": xyz(speed, 0.0, 0.0)}},
    }
