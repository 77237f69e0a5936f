"""One parameter's value: from what was typed to what its field in `Settings` asks for."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import Field
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from kbf_localization.errors import InputError
from kbf_localization.io.files.text import nearest, shown

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
SUBSTITUTION = re.compile(r"\$\([^)]*\)|\$\{[^}]*\}|<\w*namespace>")  # of launch files, xacro and shells, and Nav2


def value_type(field: Field) -> tuple[Any, bool]:
    """The type of the field's value, or of its members, and whether it is a list of them."""
    hint: Any = field.type
    if isinstance(hint, UnionType):
        hint = next(option for option in get_args(hint) if option is not NoneType)
    return (get_args(hint)[0], True) if get_origin(hint) is tuple else (hint, False)


def is_mapping(field: Field) -> bool:
    return get_origin(value_type(field)[0]) is tuple


def convert(field: Field, value: Any, origin: Path | None) -> Any:
    """`origin` is the file that the value came from."""
    if found := SUBSTITUTION.search(str(value)):
        raise InputError(
            f"{shown(found[0])} is a launch substitution that nothing has filled in. Write its value in its place, or "
            "have a launch file fill it in: `$(var name)` needs `allow_substs` on the parameter file."
        )
    about = field.metadata
    member_type, is_list = value_type(field)
    if is_mapping(field):
        if not isinstance(value, Mapping):
            raise InputError(f"{shown(value)} is not a mapping. Write it as `{{field: value}}`.")
        return tuple((key, scalar(get_args(member_type)[1], member, about)) for key, member in value.items())
    if is_list:
        return tuple(scalar(member_type, member, about) for member in members(value, about.get("lengths")))
    value = scalar(member_type, value, about)
    if field.name.endswith("frame"):
        return _text(value.lstrip("/"))
    if about.get("written"):
        if value.startswith("package://"):
            raise InputError("a package's files are replaced by each build. Give a path such as ~/.ros/pose.yaml.")
        return str(_places(value, origin)[0])
    path = about.get("path")
    return str(find_file(value, origin)) if path is True or (path and value.endswith(path)) else value


def find_file(name: str, origin: Path | None) -> Path:
    hint = ""
    if name.startswith("package://"):
        prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
        places = [Path(prefix, "share", name.removeprefix("package://")) for prefix in prefixes if prefix]
        hint = " Source the workspace that installs it."
    else:
        places = _places(name, origin)
    for place in places:
        if os.path.isfile(place):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
            return place.resolve()
    looked = ", ".join(dict.fromkeys(map(str, places))) or "AMENT_PREFIX_PATH, which is empty"
    hint = hint or " Give a path relative to the parameter file, an absolute one, or package://NAME/PATH."
    raise InputError(f"no file {shown(name)}. Looked at {looked}.{hint}")


def _places(name: str, origin: Path | None) -> list[Path]:
    folders = [origin.absolute().parent, origin.resolve().parent] if origin else [Path.cwd()]
    # Path.expanduser raises for an unknown user; this leaves the name as it is.
    return [folder / os.path.expanduser(name.removeprefix("file://")) for folder in folders]  # noqa: PTH111


def finite_number(value: Any) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{shown(value)} is not a finite number. Write it like 1.5 or 5e-06, with no unit.")
    return number


def members(value: Any, lengths: Sequence[int] | None) -> list[Any]:
    if isinstance(value, str):
        value = value.replace(",", " ").split()
    if isinstance(value, Mapping) or not hasattr(value, "__len__") or not len(value):
        raise InputError(f"{shown(value)} is not a list of values. Write it as `[a, b]`, or leave the key out.")
    if lengths and len(value) not in lengths:
        raise InputError(f"takes {' or '.join(map(str, lengths))} values, not {len(value)}: {shown(value)}.")
    return list(value)


def scalar(wanted: type, value: Any, about: Mapping[str, Any]) -> Any:
    if wanted is bool:
        if str(value).lower() not in BOOLEANS:
            raise InputError(f"{shown(value)} is neither true nor false.")
        return BOOLEANS[str(value).lower()]
    if wanted is str:
        return _choice(_text(value), about["choices"]) if "choices" in about else _text(value)
    number = finite_number(value)
    low, high = about.get("range", (-math.inf, math.inf))
    if not low <= number <= high:
        raise InputError(f"{number:g} is out of range. Give {low:g} to {high:g} {about.get('unit', '')}".strip() + ".")
    if wanted is int and not number.is_integer():
        raise InputError(f"{number:g} is not a whole number.")
    return wanted(number)


def _text(value: Any) -> str:
    if not isinstance(value, str | int | float | Path) or not str(value).strip():
        raise InputError(f"{shown(value)} is not one piece of text. Give a single value.")
    return str(value).lower() if isinstance(value, bool) else str(value).strip()


def _choice(text: str, choices: Sequence[str]) -> str:
    if text.lower() in choices:
        return text.lower()
    guess = nearest(text, choices)
    raise InputError(
        f"{shown(text)} is not one of {', '.join(choices)}." + (f" Did you mean {guess}?" if guess else "")
    )
