"""Reads chosen fields straight from a serialized message: CDR of either byte order, or ROS 1.

`read` walks the steps of a `Plan`, checks each against the message's length, and notes where the chosen fields lie.
`number` and `text` then convert only those. Row 0 is the message; each element of a chosen list is a further row.
"""

from collections.abc import Sequence
from typing import Any

import cython
from cython.cimports.libc.math import NAN
from cython.cimports.libc.string import memcpy

if not cython.compiled:  # declared in the .pxd
    Row = Span = int64_t = cython.struct
    SIGNED, UNSIGNED, REAL, TEXT, INDEX, LIST, ITEMS = range(7)
    SEQUENCE, WHOLE, BESIDE, MALFORMED, TOO_MANY = -1, -1, -2, -1, -2
    MAX_ITEMS, MAX_STEPS, MAX_FIELDS = 4096, 1024, 64


def load(at: Any, size: int, big_endian: bool) -> int:
    bits = 0
    if big_endian:
        for byte in range(size):
            bits = bits << 8 | at[byte]
    else:
        memcpy(cython.address(bits), at, size)  # every platform of ROS 2 is little-endian
    return bits


class Reader:
    steps: Any
    fields: Any
    data: Any
    marks: int

    def __init__(self, steps: Sequence[dict], fields: Sequence[dict], item_depth: int, ros1: bool) -> None:
        if len(steps) > MAX_STEPS or len(fields) > MAX_FIELDS:
            raise ValueError("the plan is too long")
        self.step_count, self.field_count = len(steps), len(fields)
        for index in range(self.step_count):
            self.steps[index] = steps[index]
            self.marks = max(self.marks, self.steps[index].mark + 1)
        for index in range(self.field_count):
            self.fields[index] = fields[index]
        self.item_depth = item_depth
        self.ros1 = ros1
        capacity = MAX_ITEMS + 1 if item_depth else 1
        self.row_store = bytearray(capacity * cython.sizeof(Row))
        self.span_store = bytearray(capacity * self.marks * cython.sizeof(Span))
        self.rows = cython.cast(cython.pointer(Row), cython.cast(cython.p_char, self.row_store))
        self.spans = cython.cast(cython.pointer(Span), cython.cast(cython.p_char, self.span_store))

    def read(self, message: bytes) -> str | None:
        """Take a message. Returns what is wrong with it, if anything; it then has no rows."""
        self.row_count = 0
        self.message = message
        self.size = len(message)
        self.data = message
        if not self.ros1:
            if self.size < 4 or self.data[0] != 0 or self.data[1] > 1:
                return "not plain CDR"
            self.big_endian = self.data[1] == 0
            self.data += 4
            self.size -= 4
        self.row_count = 1
        end = self.walk(0, self.step_count, 0, 0)
        if end >= 0:
            return None
        self.row_count = 0
        return "malformed" if end == MALFORMED else f"over {MAX_ITEMS} items"

    def items(self) -> list[list[Any]]:
        """For each item of the last message, every field: a string as text, anything else as a number."""
        items = []
        for row in range(self.row_count):
            if self.is_item(row):
                item: list[Any] = []
                for field in range(self.field_count):
                    item.append(self.text(row, field) if self.fields[field].kind == TEXT else self.number(row, field))
                items.append(item)
        return items

    def walk(self, first: int, end: int, at: int, row: int) -> int:
        """Follow the steps from byte `at`; returns the byte after them, or a negative fault.

        A false count soon runs into the message's end, and a list of elements that take no bytes is left at once.
        """
        while first < end:
            step = cython.address(self.steps[first])
            first = step.end if step.kind >= LIST else first + 1
            count = step.count
            if count == SEQUENCE:
                at = self.aligned(at, 4) + 4
                if at > self.size:
                    return MALFORMED
                count = load(self.data + at - 4, 4, self.big_endian)
            if step.kind < TEXT and count:
                at = self.aligned(at, step.size)
            if count < 0 or count * step.size > self.size - at:
                return MALFORMED
            if step.mark >= 0:
                self.spans[row * self.marks + step.mark] = Span(at, count)
            if step.kind < TEXT:
                at += count * step.size
                continue
            for element in range(count):
                inner, start = row, at
                if step.kind == ITEMS:
                    if self.row_count > MAX_ITEMS:
                        return TOO_MANY
                    inner = self.row_count
                    self.row_count += 1
                    self.rows[inner] = Row(row, self.rows[row].depth + 1, element)
                at = self.after_text(at) if step.kind == TEXT else self.walk(step - self.steps + 1, first, at, inner)
                if at < 0:
                    return at
                if at == start:
                    break
        return at

    def aligned(self, at: int, size: int) -> int:
        return at if self.ros1 else (at + size - 1) & -size

    def after_text(self, at: int) -> int:
        at = self.aligned(at, 4) + 4
        if at > self.size or load(self.data + at - 4, 4, self.big_endian) > cython.cast(cython.size_t, self.size - at):
            return MALFORMED
        return at + load(self.data + at - 4, 4, self.big_endian)

    def is_item(self, row: int) -> bool:
        return self.rows[row].depth == self.item_depth

    def span(self, row: int, field: Any) -> Any:
        """Where a field lies, be it the item's own or one of what encloses the item."""
        while self.rows[row].depth > field.depth:
            row = self.rows[row].parent
        return self.spans + row * self.marks + field.mark

    def locate(self, row: int, field: Any) -> int:
        """The first byte of a field's element, or -1 where its array is too short."""
        span = self.span(row, field)
        element = self.rows[row].index if field.element == BESIDE else field.element
        if not 0 <= element < span.count:
            return -1
        if field.kind != TEXT:
            return span.start + element * field.size
        at = span.start
        for _ in range(element):
            at = self.after_text(at)
        return self.aligned(at, 4)

    def number(self, row: int, field: int) -> float:
        """NaN for field -1, and for an element that the message lacks."""
        if field < 0:
            return NAN
        if self.fields[field].kind == INDEX:
            return self.rows[row].index
        at = self.locate(row, cython.address(self.fields[field]))
        return self.number_at(at, cython.address(self.fields[field])) if at >= 0 else NAN

    def numbers(self, row: int, field: int, scale: float) -> bytes:
        """A whole array, as doubles."""
        chosen = cython.address(self.fields[field])
        span = self.span(row, chosen)
        store = bytearray(span.count * cython.sizeof(cython.double))
        numbers = cython.cast(cython.p_double, cython.cast(cython.p_char, store))
        for element in range(span.count):
            numbers[element] = self.number_at(span.start + element * chosen.size, chosen) * scale
        return bytes(store)

    def number_at(self, at: int, field: Any) -> float:
        if field.kind == SIGNED:
            return self.signed_at(at, field.size)
        if field.kind != REAL:
            return load(self.data + at, field.size, self.big_endian)
        wide = narrow = 0.0
        if field.size == 8:
            bits = load(self.data + at, 8, self.big_endian)
            memcpy(cython.address(wide), cython.address(bits), 8)
            return wide
        short_bits = load(self.data + at, 4, self.big_endian)
        memcpy(cython.address(narrow), cython.address(short_bits), 4)
        return narrow

    def signed_at(self, at: int, size: int) -> int:
        shift = 64 - 8 * size
        return cython.cast(int64_t, load(self.data + at, size, self.big_endian) << shift) >> shift

    def text(self, row: int, field: int) -> str:
        """A string, a number written out, or a whole array of numbers with spaces between."""
        chosen = cython.address(self.fields[field])
        if chosen.kind == INDEX:
            return str(self.rows[row].index)
        if chosen.element != WHOLE:
            at = self.locate(row, chosen)
            return self.text_at(at, chosen) if at >= 0 else ""
        span = self.span(row, chosen)
        words = []
        for element in range(min(span.count, 32)):  # longer than any address
            words.append(self.text_at(span.start + element * chosen.size, chosen))
        return " ".join(words)

    def text_at(self, at: int, field: Any) -> str:
        if field.kind == SIGNED:
            return str(self.signed_at(at, field.size))
        if field.kind == UNSIGNED:
            return str(load(self.data + at, field.size, self.big_endian))
        if field.kind == REAL:
            return repr(self.number_at(at, field)).removesuffix(".0")
        length = load(self.data + at, 4, self.big_endian)
        if length and not self.ros1:
            length -= 1  # the closing zero
        return self.data[at + 4 : at + 4 + length].decode("utf-8", "replace")
