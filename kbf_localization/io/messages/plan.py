"""Turns a message definition and the paths of the fields wanted into a `Reader`.

A path is field names with dots between. It may end in an index, as in `covariance[35]`.
"""

import difflib
import re
from dataclasses import dataclass

from kbf_localization.errors import InputError
from kbf_localization.io.messages import cdr_reader as reader
from kbf_localization.io.messages.definitions import PRIMITIVE, Definitions, Fields

Names = tuple[str, ...]
MAX_NESTING = 32


@dataclass(frozen=True)
class Type:
    """`count` is None for a single value, and `reader.SEQUENCE` where the message gives it."""

    base: str
    count: int | None

    @classmethod
    def parse(cls, text: str) -> "Type":
        base, bracket, count = text.removesuffix("]").partition("[")
        return cls(base, None if not bracket else min(int(count), 2**31 - 1) if count else reader.SEQUENCE)

    @property
    def encoding(self) -> tuple[int, int]:
        """A primitive's kind and its size, which for a string is the least."""
        kind = {"i": reader.SIGNED, "f": reader.REAL, "s": reader.TEXT}.get(self.base[0], reader.UNSIGNED)
        return kind, int(re.sub(r"\D", "", self.base) or 8) // 8


class Plan:
    """`items` is the path of a list, or of lists within lists, whose elements are read one by one."""

    def __init__(self, type_name: str, definitions: Definitions, ros1: bool = False, items: str | None = None) -> None:
        self.type_name = type_name
        self._definitions = definitions
        self._ros1 = ros1
        self._fields: list[dict[str, int]] = []
        self._marks: dict[Names, int] = {}
        self._items = self._spelt(_split(items or ""))
        self._lists = [prefix for prefix in _prefixes(self._items) if self._declared(prefix).count is not None]
        if items and self._items not in self._lists:
            raise InputError(f"`{items}` in {type_name} is not a list. Leave `items` out for one range a message.")

    def type_of(self, path: str, item_first: bool = True) -> Type | None:
        """The type at a path, or None if there is no such field."""
        try:
            return self._resolve(path, item_first)[1]
        except InputError:
            return None

    def number(self, path: str, item_first: bool = True) -> int:
        """Ask for one number; returns the reader's handle for it."""
        field = self.text(path, item_first)
        if self._fields[field]["kind"] == reader.TEXT:
            raise InputError(f"`{path}` in {self.type_name} is text. Name a field that is a number.")
        if self._fields[field]["element"] == reader.WHOLE:
            raise InputError(f"`{path}` in {self.type_name} is a list. Name it as `items`, or pick one: `{path}[0]`.")
        return field

    def numbers(self, path: str) -> int:
        """Ask for a whole array of numbers."""
        field = self.text(path)
        if self._fields[field]["element"] != reader.WHOLE:
            raise InputError(f"`{path}` in {self.type_name} is not a list of numbers. Name a field that is.")
        return field

    def text(self, path: str, item_first: bool = True) -> int:
        """Ask for a string, a number or an array of numbers, to be read as text."""
        names, found, element = self._resolve(path, item_first)
        if not PRIMITIVE.fullmatch(found.base):
            raise InputError(f"`{path}` in {self.type_name} is a {found.base}, with {self._listing(found.base)}.")
        kind, size = found.encoding
        depth = sum(prefix in self._lists for prefix in _prefixes(names))
        if element is None:
            # An array beside the list of items, such as `ids` beside `ranges`, runs in step with it.
            beside = depth < len(self._lists)
            element = 0 if found.count is None else reader.BESIDE if beside else reader.WHOLE
        if kind == reader.TEXT and element == reader.WHOLE:
            element = 0
        mark = self._marks.setdefault(names, len(self._marks))
        return self._add(kind=kind, size=size, mark=mark, depth=depth, element=element)

    def index(self) -> int:
        """Ask for an item's place in its list."""
        if not self._lists:
            raise InputError("`index` counts the elements of a list, so it needs `items`.")
        return self._add(kind=reader.INDEX, size=0, mark=-1, depth=0, element=0)

    def same(self, field: int, other: int) -> bool:
        """Whether two handles read the same value."""
        return other >= 0 and self._fields[field] == self._fields[other]

    def build(self) -> reader.Reader:
        """A reader that stops after the last field asked for."""
        steps: list[dict[str, int]] = []
        wanted = {names[0] for names in (*self._marks, *self._lists)}
        for name, kind in self._members(self.type_name):
            if wanted:
                self._lay(steps, (name,), Type.parse(kind))
                wanted.discard(name)
        return reader.Reader(steps, self._fields, len(self._lists), self._ros1)

    def _add(self, **field: int) -> int:
        if len(self._fields) == reader.MAX_FIELDS:
            raise InputError(f"At most {int(reader.MAX_FIELDS)} fields of a message can be read. Shorten `where`.")
        self._fields.append(field)
        return len(self._fields) - 1

    def _lay(self, steps: list[dict[str, int]], names: Names, field: Type) -> None:
        """Append the steps that pass over one field."""
        if len(steps) >= reader.MAX_STEPS or len(names) > MAX_NESTING:
            raise InputError(f"{self.type_name} is too large or too deeply nested to read.")
        if field.base == "wstring":
            raise InputError(f"`{'.'.join(names)}` in {self.type_name} is a wstring, which middlewares encode unalike.")
        primitive = PRIMITIVE.fullmatch(field.base)
        if field.count is not None and (names in self._lists or not primitive):
            step = {"kind": reader.ITEMS if names in self._lists else reader.LIST, "size": 0, "mark": -1}
            steps.append(step)
            self._lay(steps, names, Type(field.base, None))
            step.update(count=field.count, end=len(steps))
        elif primitive:
            kind, size = field.encoding
            count = 1 if field.count is None else field.count
            steps.append({"kind": kind, "size": size, "count": count, "mark": self._marks.get(names, -1), "end": 0})
        else:
            for name, member in self._members(field.base) or ([] if self._ros1 else [("", "uint8")]):
                self._lay(steps, (*names, name), Type.parse(member))

    def _resolve(self, path: str, item_first: bool) -> tuple[Names, Type, int | None]:
        """Look for a path in the item and in the message."""
        indexed = re.fullmatch(r"(.*)\[(\d{1,9})\]", path)
        relative = _split(indexed[1] if indexed else path)
        errors = []
        for start in (self._items, ()) if item_first else ((), self._items):
            names = self._spelt(start + relative)
            try:
                found = self._declared(names)
            except InputError as error:
                errors.append(error)
                continue
            for prefix in _prefixes(names[:-1]):
                if prefix not in self._lists and self._declared(prefix).count is not None:
                    raise InputError(f"`{'.'.join(prefix)}` in {self.type_name} is a list. Name it as `items`.")
            if names in self._lists:
                found = Type(found.base, None)
            if indexed and (found.count is None or 0 <= found.count <= int(indexed[2])):
                raise InputError(f"`{indexed[1]}` in {self.type_name} has no element {indexed[2]}.")
            return names, found, int(indexed[2]) if indexed else None
        raise errors[0]

    def _spelt(self, names: Names) -> Names:
        """As the message spells them, since a driver's ROS 1 and ROS 2 versions differ in case style."""
        spelt, base = [], self.type_name
        for name in names:
            members = dict(self._definitions.get(base, ()))
            alike = (each for each in members if word(each) == word(name))
            spelt.append(name if name in members else next(alike, name))
            base = Type.parse(members.get(spelt[-1], "")).base
        return tuple(spelt)

    def _declared(self, names: Names) -> Type:
        found = Type(self.type_name, None)
        for name in names:
            if PRIMITIVE.fullmatch(found.base):
                raise InputError(f"`{name}` cannot be a field of a {found.base}. The path of the item itself is `.`.")
            members = dict(self._members(found.base))
            if name not in members:
                nearest = "".join(f" Did you mean `{close}`?" for close in difflib.get_close_matches(name, members, 1))
                raise InputError(f"{found.base} has no field `{name}`; it has {self._listing(found.base)}.{nearest}")
            found = Type.parse(members[name])
        return found

    def _members(self, type_name: str) -> Fields:
        if type_name not in self._definitions:
            raise InputError(f"{type_name} has no definition. Set `type` to the path of the message's `.msg` file.")
        return self._definitions[type_name]

    def _listing(self, type_name: str) -> str:
        return ", ".join(name + "[]" * kind.endswith("]") for name, kind in self._members(type_name)) or "no fields"


def word(name: str) -> str:
    """The same for `anchor_id`, `anchorId` and `AnchorID`."""
    return name.replace("_", "").lower()


def _split(path: str) -> Names:
    return tuple(name for name in path.replace("[]", "").split(".") if name)


def _prefixes(names: Names) -> list[Names]:
    return [names[: length + 1] for length in range(len(names))]
