"""Guesses a range message's field mapping from the names and types of its fields."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from kbf_localization.io.messages.definitions import Definitions
from kbf_localization.io.messages.plan import Names, Type, word

# These match a `Leaf.word`.
LANDMARK = "(anchor|beacon|landmark|marker|fiducial|destination|responder)"
RANGE = re.compile(f"(raw|measured|{LANDMARK})?(dis|dist|distance|range)s?(arr|raw)?(?P<unit>m|cm|mm)?")
ID = re.compile(f"{LANDMARK}?(id|address|addr)s?|(id|address){LANDMARK}")
OWN_ID = re.compile("tagid|originid|addresshedge")
BEARING = re.compile("yaw|bearing|azimuth")
# Where the fields' names say nothing, the topic's or the type's must.
RANGE_TOPIC = re.compile(r"(?<![a-z])(range|dist|anchor|beacon)", re.IGNORECASE)
MARKER_TYPE = re.compile(r"marker|aruco|landmark|fiducial", re.IGNORECASE)
MAX_DEPTH = 5


class Leaf(NamedTuple):
    """A field that has none of its own. `items` is the innermost list on its path, which may be itself."""

    path: Names
    type: Type
    items: Names

    @property
    def word(self) -> str:
        return word(self.path[-1])

    @property
    def is_integer(self) -> bool:
        return "int" in self.type.base or self.type.base == "bool"


@dataclass
class Guess:
    """`keys` are a sensor's. `tag` is the path of the robot's own id, and `flags` of the item's other integers."""

    keys: dict[str, Any]
    length: str
    tag: str | None = None
    flags: list[str] = field(default_factory=list)
    is_integer: bool = False
    unit: str | None = None


def guess_mapping(topic: str, type_name: str, definitions: Definitions) -> Guess | None:
    leaves = list(_leaves(definitions, type_name, (), ()))
    numbers = [leaf for leaf in leaves if leaf.type.base.startswith(("float", "int", "uint"))]
    found = [leaf for leaf in numbers if RANGE.fullmatch(leaf.word)]
    if type_name.startswith("std_msgs/") and RANGE_TOPIC.search(topic):
        found = [leaf for leaf in numbers if leaf.path == ("data",)]
    if found:
        length = max(found, key=lambda leaf: len(leaf.items))
        keys = {"range": _relative(length, length.items)}
        beside = [leaf for leaf in numbers if leaf.path[:-1] == length.path[:-1] and leaf.items == length.items]
        if bearings := [leaf for leaf in beside if BEARING.fullmatch(leaf.word)]:
            keys["bearing"] = _relative(bearings[0], length.items)
    else:
        found = [leaf for leaf in numbers if leaf.items and leaf.path[-2:] == ("position", "x")]
        if not found or not MARKER_TYPE.search(type_name):
            return None
        length = found[0]
        keys = {"position": _relative(length, length.items).removesuffix(".x")}

    items, landmark = length.items, _id(leaves, length)
    if landmark is not None:
        keys["id"] = landmark
    elif length.path == items:
        keys["id"] = "index"
    elif "position" in keys:
        return None
    tags = [leaf for leaf in leaves if OWN_ID.fullmatch(leaf.word) and leaf.items in ((), items)]
    tags += [leaf for leaf in leaves if leaf.word == "id" and () != leaf.items == items[:-1]]
    flags = [leaf for leaf in leaves if leaf.is_integer and leaf.path[:-1] == items == leaf.items]
    return Guess(
        keys=({"items": ".".join(items)} if items else {}) | keys,
        length=_relative(length, items),
        tag=".".join(tags[0].path) if tags else None,
        flags=[leaf.path[-1] for leaf in flags if leaf.path[-1] != landmark and leaf not in tags][:16],
        is_integer=length.is_integer,
        unit=named["unit"] if (named := RANGE.fullmatch(length.word)) else None,
    )


def _id(leaves: list[Leaf], length: Leaf) -> str | None:
    """In the item or beside its range, else in an array beside the items. The longest name is the most specific."""
    items = length.items
    for leaf in sorted(leaves, key=lambda leaf: -len(leaf.path[-1])):
        if not ID.fullmatch(leaf.word):
            continue
        if leaf.path[:-1] in (items, length.path[:-1] if length.path != items else items):
            return _relative(leaf, items) + ("" if leaf.type.count is None else "[0]")
        if items and leaf.path[:-1] == items[:-1] and leaf.type.count is not None:
            return ".".join(leaf.path)
    return None


def _leaves(definitions: Definitions, type_name: str, path: Names, items: Names) -> Iterator[Leaf]:
    for name, text in definitions[type_name]:
        kind, inner = Type.parse(text), (*path, name)
        if kind.base not in definitions:
            yield Leaf(inner, kind, items if kind.count is None else inner)
        elif len(inner) < MAX_DEPTH:
            yield from _leaves(definitions, kind.base, inner, items if kind.count is None else inner)


def _relative(leaf: Leaf, items: Names) -> str:
    return ".".join(leaf.path[len(items) :]) or "."
