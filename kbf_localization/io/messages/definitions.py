"""Message definitions in one plain form, from `.msg` text, a `.msg` file or a generated class.

A type is written as in a `.msg` file, with full names and no bounds: `float64[9]`, `geometry_msgs/msg/Pose[]`.
"""

import importlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kbf_localization.errors import InputError
from kbf_localization.io.files.text import read_text

Fields = list[tuple[str, str]]
Definitions = dict[str, Fields]

PRIMITIVE = re.compile(r"bool|u?int(8|16|32|64)|float(32|64)|w?string")
ALIASES = {
    "boolean": "bool",
    "byte": "uint8",
    "char": "uint8",
    "octet": "uint8",
    "float": "float32",
    "double": "float64",
    "Header": "std_msgs/msg/Header",
    "time": "builtin_interfaces/msg/Time",
    "duration": "builtin_interfaces/msg/Duration",
}
# ROS 1 has these as primitives, so its bags do not define them.
TIMES: Definitions = {
    ALIASES["time"]: [("sec", "int32"), ("nanosec", "uint32")],
    ALIASES["duration"]: [("sec", "int32"), ("nanosec", "uint32")],
}
SECTION = re.compile(r"^=+\s*\nMSG: (\S+)\s*$", re.MULTILINE)
CONSTANT = re.compile(r"\S+\s+\w+\s*=")
FIELD = re.compile(r"([\w/]+)(?:<=\d+)?(\[(?:<=)?\d*\])?\s+(\w+)(?:\s|$)")


def full_name(name: str, package: str = "") -> str:
    """`pkg/msg/Name` from any way of writing it; a primitive keeps its name."""
    name = ALIASES.get(name, name)
    if PRIMITIVE.fullmatch(name):
        return name
    parts = name.split("/")
    return name if len(parts) > 2 else f"{parts[0] if len(parts) == 2 else package}/msg/{parts[-1]}"


def parse_definitions(type_name: str, text: str) -> Definitions:
    """From `.msg` text, which may be followed by the types that it uses, as in a bag."""
    sections = [type_name, *SECTION.split(text)]
    names = map(full_name, sections[::2])
    return TIMES | {name: _parse_fields(name, body) for name, body in zip(names, sections[1::2], strict=True)}


def _parse_fields(type_name: str, text: str) -> Fields:
    fields = []
    for line in text.splitlines():
        line = line.partition("#")[0].strip()
        if not line or CONSTANT.match(line):
            continue
        match = FIELD.match(line)
        if not match:
            raise InputError(f"The definition of {type_name} has the line {line[:80]!r}; a field is `type name`.")
        base, array, name = match.groups("")
        fields.append((name, full_name(base, type_name.partition("/")[0]) + ("[]" if "<" in array else array)))
    return fields


def gather(type_name: str, fields_of: Callable[[str], Fields]) -> Definitions:
    """A type and all the types that it uses."""
    definitions: Definitions = {}
    wanted = [type_name]
    while wanted:
        name = wanted.pop()
        if name not in definitions and not PRIMITIVE.fullmatch(name):
            definitions[name] = fields_of(name)
            wanted += [kind.partition("[")[0] for _, kind in definitions[name]]
    return definitions


def type_name_of(setting: str) -> str:
    """The type that a sensor's `type` names: itself, or `pkg/msg/Name` for the file `.../pkg/msg/Name.msg`."""
    if not setting.endswith(".msg"):
        return full_name(setting)
    path = Path(setting)
    package = path.parent.parent if path.parent.name == "msg" else path.parent
    return f"{package.name}/msg/{path.stem}"


def from_file(path: Path, standard: Callable[[str], Fields | None]) -> Definitions:
    """From a `.msg` file. The types that it uses are in the same file, `standard`, or in files beside it."""
    type_name = type_name_of(str(path))

    def read(name: str, file: Path) -> Definitions:
        try:
            text = read_text(file, megabytes=1)
        except InputError as error:
            raise InputError(f"{file}: {error} Put the definition of {name} there.") from None
        return parse_definitions(name, text)

    known = read(type_name, path)

    def fields_of(name: str) -> Fields:
        if name in known:
            return known[name]
        return standard(name) or read(name, path.with_name(f"{name.rpartition('/')[2]}.msg"))[name]

    return gather(type_name, fields_of)


def message_class(type_name: str) -> Any:
    """The generated class of an installed type."""
    module, _, name = full_name(type_name).replace("/", ".").rpartition(".")
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, TypeError, ValueError):
        raise InputError(
            f"The message type {type_name} is not installed. Check its spelling, and source the workspace that has it."
        ) from None


def from_class(message: Any) -> Definitions:
    """From a generated class, such as `sensor_msgs.msg.Imu`."""

    def fields_of(name: str) -> Fields:
        return [(field, _from_idl(kind)) for field, kind in message_class(name).get_fields_and_field_types().items()]

    return gather("/".join([*message.__module__.split(".")[:2], message.__name__]), fields_of)


def _from_idl(kind: str) -> str:
    """From the generated classes' spelling: `double[9]`, `string<8>`, `sequence<geometry_msgs/Pose, 4>`."""
    base = re.findall(r"[\w/]+", kind.removeprefix("sequence<"))[0]
    return full_name(base) + ("[]" if kind.startswith("sequence<") else "".join(kind.partition("[")[1:]))
