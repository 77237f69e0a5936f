"""The definition of a topic's type: from a `.msg` file, else from the bag, else built in."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from kbf_localization.errors import InputError
from kbf_localization.io.bags.reader import Topic
from kbf_localization.io.messages.definitions import (
    Definitions,
    Fields,
    from_file,
    full_name,
    gather,
    parse_definitions,
    type_name_of,
)

IDL_SECTION = re.compile(r"^=+\s*\nIDL: \S+\s*$", re.MULTILINE)


def definitions_of(topic: Topic, configured: str | None = None) -> tuple[str, Definitions]:
    """The type's name and definitions. `configured` is a sensor's `type`, which counts only if it is a file."""
    if configured and configured.endswith(".msg") and not topic.ros1:
        return type_name_of(configured), from_file(Path(configured), _standard)
    type_name = full_name(topic.type)
    own: Definitions = {}
    if topic.definition.strip():
        own = _parse_idl(topic) if topic.is_idl else parse_definitions(type_name, topic.definition)

    def fields_of(name: str) -> Fields:
        fields = own[name] if name in own else _standard(name)
        if fields is None:
            raise InputError(f"The bag does not define {name}. Set the sensor's `type` to the path of its `.msg` file.")
        return fields

    return type_name, gather(type_name, fields_of)


def _standard(name: str) -> Fields | None:
    types = _standard_types()
    return _fields(types[name]) if name in types else None


@cache
def _standard_types() -> Any:
    from rosbags.typesys import Stores, get_typestore

    # Bags have carried their definitions since Iron, so one without them is Humble's or older.
    return get_typestore(Stores.ROS2_HUMBLE).fielddefs


def _parse_idl(topic: Topic) -> Definitions:
    from rosbags.typesys import TypesysError, get_types_from_idl

    try:
        sections = [get_types_from_idl(text) for text in IDL_SECTION.split(topic.definition) if text.strip()]
    except TypesysError:
        raise InputError(f"The bag's IDL for {topic.type} cannot be parsed. Set `type` to its `.msg` file.") from None
    return {name: _fields(parsed) for section in sections for name, parsed in section.items()}


def _fields(parsed: Any) -> Fields:
    """From rosbags' form of a type: its constants and its fields."""
    return [(name, _type_text(node)) for name, node in parsed[1]]


def _type_text(node: Any) -> str:
    kind, detail = node
    if kind.name in ("ARRAY", "SEQUENCE"):
        return f"{_type_text(detail[0])}[{detail[1] if kind.name == 'ARRAY' else ''}]"
    return full_name(detail if kind.name == "NAME" else detail[0])
