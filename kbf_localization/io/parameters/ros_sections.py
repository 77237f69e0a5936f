"""Which parts of a ROS 2 parameter file are meant for this node."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from kbf_localization.errors import InputError
from kbf_localization.io.files.text import nearest, shown
from kbf_localization.settings.schema import Settings

MARKER = "ros__parameters"
OWN_KEYS = [field.name for field in fields(Settings)]
NODE_NAMES = {"ekf": "ekf_node", "ukf": "ukf_node", "particle": "mcl_node"}
OWN_NODES = tuple(NODE_NAMES.values())
WILDCARDS = {"**": "(/[^/]+)*", "*": "/[^/]+"}


def dotted(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested keys joined by dots, as ROS names them."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        name = f"{prefix}{key}"
        members = dotted(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
        if repeated := flat.keys() & members.keys():
            raise InputError(f"{min(repeated)} is given twice, nested and with dots. Keep one of the two.")
        flat |= members or {name: None}
    return flat


def values_for(document: Any, node_name: str | None, filter_name: str) -> dict[str, Any]:
    """The dotted values of every section that matches the node; a named section beats a wildcard.

    The offline tools have no node name, and stand in for the node that the file configures.
    """
    sections = _sections(document)
    node = "/" + (node_name or _configured_node(sections, filter_name)).strip("/")
    values: dict[str, Any] = {}
    for key, section in sorted(sections, key=_precedence):
        if matches(key, node):
            shared = "*" in key and len(sections) > 1 and not _has_sensors(section)
            values |= {name: value for name, value in section.items() if not shared or _looks_ours(name, OWN_KEYS)}
    others = [key for key, section in sections if _has_sensors(section) and not matches(key, node)]
    if others and not _has_sensors(values):
        raise InputError(f"no sensors for the node {node}: they are under {others[0]}. Key them by `{node}` or `/**`.")
    return values


def plain_values_for(document: Any, node_name: str, keys: Sequence[str]) -> dict[str, Any]:
    """As `values_for`, for a node without sensors whose parameters are `keys`."""
    sections = _sections(document)
    node = "/" + node_name.strip("/")
    ours = sorted((item for item in sections if matches(item[0], node)), key=_precedence)
    if not ours:
        raise InputError(f"has nothing for the node {node}, only for {sections[0][0]}. Key it by `{node}` or `/**`.")
    values: dict[str, Any] = {}
    for key, section in ours:
        shared = "*" in key and (len(sections) > 1 or _has_sensors(section))
        values |= {name: value for name, value in section.items() if not shared or _looks_ours(name, keys)}
    return values


def _sections(document: Any) -> list[tuple[str, dict[str, Any]]]:
    sections = list(sections_of(document, ""))
    if not sections:
        raise InputError(f"has no `{MARKER}`. Start it with the two lines `/**:` and `  {MARKER}:`.")
    return sections


def _precedence(section: tuple[str, dict[str, Any]]) -> tuple[bool, bool]:
    return "*" not in section[0], section[0] != "/**"


def sections_of(value: Any, key: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if not isinstance(value, dict):
        return
    for name, member in value.items():
        if name == MARKER:
            if not key or not isinstance(member, dict | None):
                raise InputError(f"`{MARKER}` goes under `/**` or a node's name, with the parameters indented below.")
            yield key, dotted(member or {})
        elif nearest(name, [MARKER], 0.85):
            raise InputError(f"unknown key {shown(name)}. Did you mean {MARKER}, with two underscores?")
        elif MARKER in value and not list(sections_of(member, name)):
            raise InputError(f"{shown(name)} stands beside `{MARKER}`. Indent it further.")
        else:
            yield from sections_of(member, f"{key}/{name.strip('/')}")


def _configured_node(sections: list[tuple[str, dict[str, Any]]], filter_name: str) -> str:
    keys = [key for key, section in sections if key != "/**" and (_has_sensors(section) or key.endswith(OWN_NODES))]
    keys = [key for key in keys if key.endswith(f"/{NODE_NAMES.get(filter_name)}")] or keys
    keys = [key for key in keys if not all(matches(key, other) for other in keys)] or keys[:1]
    if len(set(keys)) > 1:
        raise InputError(f"configures several nodes: {', '.join(keys)}. Give a file with just one of them.")
    return keys[0] if keys else sections[0][0] if len(sections) == 1 else "/**"


def matches(key: str, node: str) -> bool:
    key = re.sub(r"(/\*\*)+(?=/|$)", "/**", key)
    pattern = "".join(WILDCARDS.get(part, re.escape(f"/{part}")) for part in key.split("/")[1:])
    return re.fullmatch(pattern, node) is not None


def _has_sensors(values: Mapping[str, Any]) -> bool:
    return any(name.startswith("sensors.") for name in values)


def _looks_ours(name: str, keys: Sequence[str]) -> bool:
    """In a section that other nodes share, a strange key is theirs unless it is a slip away from one of ours."""
    return nearest(name.partition(".")[0], keys, 0.88) is not None
