"""Reading the files that people type. Every YAML scalar stays text, since only its reader knows what it means."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import yaml
from bs4.dammit import UnicodeDammit

from kbf_localization.errors import InputError

MAX_DEPTH = 32
MAX_ENTRIES = 100_000
MAX_ALIASED_VALUES = 100_000
MEGABYTE = 1_000_000
PIECE = 100_000  # bytes
NULLS = ("", "~", "null", "Null", "NULL")


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place`, if there is one, before the message of an InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}" if place else str(error)) from None


def shown(value: object) -> str:
    """A user's value, short enough for a message."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    return next(iter(difflib.get_close_matches(word.lower(), list(known), 1, cutoff)), None)


def read_bytes(path: Path, megabytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            return read_limited(file, megabytes)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}. Check the path.") from None


def read_limited(file: IO[bytes], megabytes: int) -> bytes:
    """In pieces, since one `read` allocates all that it is asked for."""
    pieces = list(islice(iter(partial(file.read, PIECE), b""), megabytes * MEGABYTE // PIECE + 1))
    if sum(map(len, pieces)) > megabytes * MEGABYTE:
        raise InputError(f"is over the limit of {megabytes} MB. Check that it is the right file.")
    return b"".join(pieces)


def read_text(path: Path, megabytes: int) -> str:
    """By its byte order mark, else as UTF-8, else as Windows-1252. A guess by statistics garbles short files."""
    data = read_bytes(path, megabytes)
    text = (data and UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup) or ""
    if "\0" in text:
        raise InputError(
            "is not plain text: it has control characters. Save it as UTF-8 (in a spreadsheet: CSV UTF-8)."
        )
    return text


def parse_yaml(text: str, repeats: list[str] | None = None) -> Any:
    """Dicts, lists, strings and None. Unlike `yaml.load`, it refuses repeated keys and runaway aliases.

    Given a list of `repeats`, it notes repeated keys there, and reads them as ROS does: the last value wins.
    """
    try:
        documents = _Builder(text, repeats).documents()
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        cure = "Check brackets, quotes and indents (no tabs or non-breaking spaces)."
        raise InputError(f"{line}not YAML: {error.problem}. {cure}") from None
    except yaml.YAMLError:
        raise InputError("holds control characters. Save it as plain UTF-8 text.") from None
    if len(documents) > 1:
        raise InputError("holds several YAML documents. Remove the `---` between them.")
    return documents[0] if documents else None


def _overlaid(earlier: Any, later: Any) -> Any:
    if isinstance(earlier, dict) and isinstance(later, dict):
        return earlier | {key: _overlaid(earlier.get(key), value) for key, value in later.items()}
    return later


class _Builder:
    def __init__(self, text: str, repeats: list[str] | None) -> None:
        self.repeats = repeats
        self.events = yaml.parse(text, yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader)
        self.anchors: dict[str, Any] = {}
        self.aliased = 0
        self.line = 0

    def documents(self) -> list[Any]:
        values = (self.value(event, 0) for event in self.events if isinstance(event, yaml.NodeEvent))
        return [value for value in values if value is not None]

    def value(self, event: Any, depth: int) -> Any:
        self.line = event.start_mark.line + 1
        self.check_depth(depth)
        value: Any
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise self.error(f"*{event.anchor} has no complete &{event.anchor} above it. Define it, or quote it.")
            self.charge(self.anchors[event.anchor], depth)
            return self.anchors[event.anchor]
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self.value(item, depth + 1) for item in self.members()]
        else:
            value = self.mapping(depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def members(self) -> Iterator[Any]:
        for count, event in enumerate(self.events):
            if isinstance(event, yaml.CollectionEndEvent):
                return
            if count == MAX_ENTRIES:
                raise self.error(f"over the limit of {MAX_ENTRIES:,} entries in one list or mapping. Split the file.")
            yield event

    def mapping(self, depth: int) -> dict[str, Any]:
        values: dict[str, Any] = {}
        lines: dict[str, int] = {}
        for event in self.members():
            key = self.value(event, depth)
            if not isinstance(key, str):
                raise self.error("a key must be plain text. Put it in quotes.")
            if key in values:
                repeat = f"{shown(key)} is already on line {lines[key]}."
                if self.repeats is None:
                    raise self.error(f"{repeat} Keep one of the two.")
                self.repeats.append(str(self.error(repeat)))
            lines[key] = self.line
            values[key] = _overlaid(values.get(key), self.value(next(self.events), depth))
        merged = values.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            if not isinstance(base, dict):
                raise self.error("`<<` takes the alias of a mapping.")
            values = base | values
        return values

    def charge(self, value: Any, depth: int) -> None:
        """Count an alias as if it were written out."""
        self.check_depth(depth)
        self.aliased += 1
        if self.aliased > MAX_ALIASED_VALUES:
            raise self.error(f"aliases expand to over the limit of {MAX_ALIASED_VALUES:,} values. Use fewer.")
        if isinstance(value, dict | list):
            for member in value.values() if isinstance(value, dict) else value:
                self.charge(member, depth + 1)

    def check_depth(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self.error(f"nested deeper than the limit of {MAX_DEPTH} levels. Check the brackets.")

    def error(self, message: str) -> InputError:
        return InputError(f"line {self.line}: {message}")
