"""Saves a recording as the files that a robot would leave: a ROS 2 bag, its parameters and its landmarks."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from kbf_localization.errors import InputError
from kbf_localization.io.bags.reader import HOW_TO_GET_ROSBAGS
from kbf_localization.io.files.outputs import output_folder
from kbf_localization.io.files.robot_files import LANDMARKS, PARAMETERS, write_robot_files
from kbf_localization.simulation.messages import messages, nanoseconds, topic_types
from kbf_localization.simulation.recording import SIGHTING_DEFINITION, SIGHTING_TYPE, Recording

__all__ = ["BAG", "LANDMARKS", "PARAMETERS", "write_recording"]

BAG = "bag"


def write_recording(recording: Recording, folder: Path | str) -> None:
    with output_folder(Path(folder), "simulate") as stage:
        _write_bag(recording, stage / BAG)
        write_robot_files(recording, stage)


def _write_bag(recording: Recording, path: Path) -> None:
    try:
        from rosbags.rosbag2 import StoragePlugin, Writer
        from rosbags.typesys import Stores, get_types_from_msg, get_typestore
    except ImportError:
        raise InputError(HOW_TO_GET_ROSBAGS) from None

    store = get_typestore(Stores.ROS2_JAZZY)
    store.register(get_types_from_msg(SIGHTING_DEFINITION, SIGHTING_TYPE))
    with Writer(path, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        connections = {
            topic: writer.add_connection("/" + topic.lstrip("/"), name, typestore=store)
            for topic, name in topic_types(recording).items()
        }
        for topic, received, message in messages(recording, partial(_blank, store)):
            connection = connections[topic]
            writer.write(connection, nanoseconds(received), store.serialize_cdr(message, connection.msgtype))


def _blank(store: Any, name: str) -> Any:
    def empty(node: Any, detail: Any) -> Any:
        if node.name == "NAME":
            return _blank(store, detail)
        if node.name == "ARRAY":
            return np.zeros(detail[1])
        return "" if detail[0] == "string" else 0

    return store.types[name](**{field: empty(*description) for field, description in store.fielddefs[name][1]})
