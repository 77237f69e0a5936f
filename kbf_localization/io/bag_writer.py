"""Saves a recording as the files that a robot would leave: a ROS 2 bag, its parameters and its landmarks."""

import hashlib
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from kbf_localization.errors import InputError
from kbf_localization.io.atomic import staged_folder
from kbf_localization.io.bags import HOW_TO_GET_ROSBAGS
from kbf_localization.io.robot_files import LANDMARKS, PARAMETERS, write_robot_files
from kbf_localization.simulation.messages import messages, nanoseconds, topic_types
from kbf_localization.simulation.recording import SIGHTING_DEFINITION, SIGHTING_TYPE, Recording

BAG = "bag"
SIGNATURE = "# Written by kbf for the bag beside it, and replaced along with that bag."
# These names are also those of a real robot's files, which may have taken a day to measure.
GUARDED = (PARAMETERS, LANDMARKS, f"{BAG}/metadata.yaml")


def write_recording(recording: Recording, folder: Path | str) -> None:
    """The first line of the parameter file has a checksum of each file, by which the next call knows them."""
    with staged_folder(folder) as stage:
        _write_bag(recording, stage / BAG)
        write_robot_files(recording, stage)
        new, old = _checksums(stage), _checksums(Path(folder))
        signed = _split(Path(folder, PARAMETERS))[0] if PARAMETERS in old else []
        for name, checksum in old.items():
            if name in new and checksum not in (new[name], *signed):
                why = "has been edited" if signed else "is not from a simulation"
                raise InputError(f"{Path(folder, name)}: {why}, and is not written over. Choose another folder.")
        if not signed and Path(folder, BAG).exists() and old.get(GUARDED[-1]) != new[GUARDED[-1]]:
            raise InputError(f"{Path(folder, BAG)}: is not from a simulation. Choose another folder.")
        ours = {name: checksum for name, checksum in old.items() if checksum in signed} | new
        write_robot_files(recording, stage, " ".join([SIGNATURE, "Unless edited:", *ours.values()]) + "\n")


def _checksums(folder: Path) -> dict[str, str]:
    present = (name for name in GUARDED if (folder / name).is_file())
    return {name: hashlib.sha256(_split(folder / name)[1]).hexdigest()[:8] for name in present}


def _split(path: Path) -> tuple[list[str], bytes]:
    """The checksums in a file's signature, and the rest of it."""
    data = path.read_bytes()
    if not data.startswith(SIGNATURE.encode()):
        return [], data
    line, _, rest = data.removeprefix(SIGNATURE.encode()).partition(b"\n")
    return line.decode(errors="replace").split(), rest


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
