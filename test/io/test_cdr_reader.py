"""The compiled reader against rosbags' decoders, on made-up definitions, and on bytes that are no message."""

import struct
from functools import reduce

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from wire import ENCODINGS, Wire

from kbf_localization.errors import InputError
from kbf_localization.io.messages.cdr_reader import MAX_ITEMS
from kbf_localization.io.messages.definitions import parse_definitions
from kbf_localization.io.messages.plan import Plan

VALUES = {
    "bool": st.booleans(),
    "string": st.text(max_size=6),
    "float32": st.floats(width=32),
    "float64": st.floats(),
    **{f"int{bits}": st.integers(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": st.integers(0, 2**bits - 1) for bits in (8, 16, 32, 64)},
}
TOP = "made/msg/Top"


@st.composite
def made_up(draw):
    """Three nested types, of which the top one has a list `items` somewhere, and a value of it."""
    types, values = {}, dict(VALUES)
    for name in "Leaf", "Item", "Top":
        shapes = st.tuples(st.sampled_from(list(values)), st.sampled_from(["", "", "[]", "[1]", "[3]"]))
        fields = [(f"f{index}", *shape) for index, shape in enumerate(draw(st.lists(shapes, min_size=1, max_size=5)))]
        if name == "Top":
            fields.insert(draw(st.integers(0, len(fields))), ("items", "Item", draw(st.sampled_from(["[]", "[3]"]))))
        sizes = {"[]": (0, 2), "[1]": (1, 1), "[3]": (3, 3)}
        values[name] = st.fixed_dictionaries(
            {
                key: st.lists(values[base], min_size=sizes[array][0], max_size=sizes[array][1])
                if array
                else values[base]
                for key, base, array in fields
            }
        )
        types[name] = fields
    return types, draw(values["Top"])


def leaves(types, name):
    """The path of each primitive outside lists of messages, with the index of an array's last element."""
    for key, base, array in types[name]:
        if base in VALUES:
            yield (key,), {"": None, "[]": 1, "[1]": 0, "[3]": 2}[array], base
        elif not array:
            yield from (((key, *path), *rest) for path, *rest in leaves(types, base))


def pick(message, path, index, base):
    value = reduce(getattr, path, message)
    if index is not None:
        value = value[index] if index < len(value) else "" if base == "string" else np.nan
    return value if base == "string" else float(value)


@settings(max_examples=120, derandomize=True, deadline=None)
@given(made_up(), st.sampled_from(ENCODINGS))
def test_reads_what_rosbags_reads(case, encoding):
    types, value = case
    texts = {f"made/msg/{name}": "\n".join(f"{b}{a} {key}" for key, b, a in fields) for name, fields in types.items()}
    wire = Wire(encoding, texts, standard=False)
    data = wire.serialize(TOP, value)
    plan = Plan(TOP, wire.definitions(TOP), wire.ros1, items="items")
    inner, outer = list(leaves(types, "Item"))[:30], list(leaves(types, "Top"))[:30]
    for prefix, fields in (("items",), inner), ((), outer):
        for path, index, _ in fields:
            plan.text(".".join(prefix + path) + ("" if index is None else f"[{index}]"), item_first=False)
    reader = plan.build()

    assert reader.read(data) is None
    message = wire.deserialize(TOP, data)
    expected = [[pick(item, *f) for f in inner] + [pick(message, *f) for f in outer] for item in message.items]
    np.testing.assert_equal(reader.items(), expected)
    for length in range(0, len(data), 3):  # cut short, it is refused unless all that is wanted is still there
        if reader.read(data[:length]) is None:
            np.testing.assert_equal(reader.items(), expected)
        else:
            assert reader.items() == []


def nested_reader(ros1=False):
    text = "string name\nTag[] tags\n===\nMSG: made/Tag\nstring[] notes\nint16[] ids\nfloat64[] ranges"
    plan = Plan(TOP, parse_definitions(TOP, text), ros1, items="tags.ranges")
    for path in "name", "tags.notes", "tags.ids", ".":
        plan.text(path)
    return plan.build()


WORDS = st.one_of(st.integers(0, 4), st.sampled_from([2**31 - 1, 2**31, 2**32 - 1]), st.integers(0, 2**32 - 1))


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(WORDS, max_size=30), st.binary(max_size=3), st.sampled_from(ENCODINGS))
def test_garbage_is_refused_or_read_within_its_bytes(words, tail, encoding):
    start = {"little": b"\0\1\0\0", "big": b"\0\0\0\0", "ros1": b""}[encoding]
    data = start + struct.pack(f"{'>' if encoding == 'big' else '<'}{len(words)}I", *words) + tail
    reader = nested_reader(encoding == "ros1")
    fault = reader.read(data)
    assert len(reader.items()) <= (0 if fault else len(data) // 8)
    assert all(len(name) + len(note) <= len(data) for name, note, _, _ in reader.items())


def test_the_number_of_items_is_limited():
    plan = Plan(TOP, parse_definitions(TOP, "uint8[] ranges"), ros1=True, items="ranges")
    plan.number(".")
    reader = plan.build()
    assert reader.read(struct.pack("<I", MAX_ITEMS) + bytes(MAX_ITEMS)) is None
    assert len(reader.items()) == 4096
    assert reader.read(struct.pack("<I", MAX_ITEMS + 1) + bytes(MAX_ITEMS + 1)) == "over 4096 items"


def test_empty_messages_take_a_byte_in_cdr_and_none_in_ros1():
    definitions = parse_definitions(TOP, "Empty one\nEmpty[] many\nuint8 last\n===\nMSG: made/Empty\n")
    for ros1, data in (True, b"\xff\xff\xff\xff\x07"), (False, b"\0\1\0\0" + b"\0\0\0\0" + b"\2\0\0\0" + b"\0\0\x07"):
        plan = Plan(TOP, definitions, ros1)
        plan.number("last")
        reader = plan.build()
        assert reader.read(data) is None
        assert reader.items() == [[7]]


def test_other_encapsulations_are_refused():
    assert nested_reader().read(b"\0\x07\0\0" + bytes(64)) == "not plain CDR"


@pytest.mark.parametrize("text", ["Top again", "Top[] again", "wstring wide"])
def test_a_definition_that_cannot_be_walked_is_refused(text):
    plan = Plan(TOP, parse_definitions(TOP, f"{text}\nuint8 last"))
    plan.number("last")
    with pytest.raises(InputError, match=TOP):
        plan.build()
