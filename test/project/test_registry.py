"""Kinds are told apart by their traits in the registry, and reading them is cheap."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

from kbf_localization.records import measurement
from kbf_localization.registry import KINDS
from kbf_localization.settings.keys import SENSOR_FIELDS

PACKAGE = Path(__file__).parents[2] / "kbf_localization"


def is_a_kind(node):
    named = getattr(node, "attr", None) or getattr(node, "id", None) or getattr(getattr(node, "slice", 0), "value", 0)
    return named == "kind"


def names_a_kind(node):
    return any(isinstance(each, ast.Constant) and each.value in KINDS for each in ast.walk(node))


def comparisons(source):
    """The lines that compare a kind with a name, or that look a sensor's kind up in a table of their own."""
    for node in ast.walk(ast.parse(source)):
        key = None
        if isinstance(node, ast.Compare):
            if any(map(is_a_kind, (node.left, *node.comparators))) and names_a_kind(node):
                yield node.lineno
            elif isinstance(node.ops[0], ast.In | ast.NotIn) and not isinstance(node.comparators[0], ast.Tuple):
                key, table = node.left, node.comparators[0]
        elif isinstance(node, ast.Match) and is_a_kind(node.subject):
            yield node.lineno
        elif isinstance(node, ast.Subscript):
            key, table = node.slice, node.value
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("get", "index") and node.args:
            key, table = node.args[0], node.func.value
        if isinstance(key, ast.Attribute) and is_a_kind(key) and ast.unparse(table) != "rngs":  # streams by any name
            yield node.lineno


@pytest.mark.parametrize(
    "line",
    [
        'sensor.kind == "imu"',
        '"gnss" != kind',
        'keys["kind"] in ("pose", "twist")',
        "CLIMB[sensor.kind]",
        "sensor.kind in CLIMB",
        "LEVELS.get(sensors[k].kind, 0)",
        "ORDER.index(each.kind)",
        "match sensor.kind:\n case 'imu': pass",
    ],
)
def test_every_form_of_comparison_is_seen(line):
    assert list(comparisons(line)) == [1]


def test_no_code_compares_kinds_by_name():
    found = [(path.name, line) for path in PACKAGE.rglob("*.py") for line in comparisons(path.read_text())]
    assert found == []


def test_the_entries_agree_with_the_measurement_and_the_settings():
    for name, first in {"vx": "LINEAR", "vroll": "ANGULAR", "x": "POSITION", "qx": "ORIENTATION"}.items():
        assert KINDS["odometry"].entries[name] == getattr(measurement, first)
    assert KINDS["range"].entries["bearing"] == measurement.BEARING
    assert KINDS["gnss"].entries["status"] == measurement.FIX_STATUS
    assert all(SENSOR_FIELDS.keys() >= {*kind.keys, *kind.noise_keys.values()} for kind in KINDS.values())
    assert len({kind.order for kind in KINDS.values()}) == len(KINDS)


def test_built_in_kinds_need_no_compiled_code_and_no_search_for_plug_ins():
    script = """
import sys
from kbf_localization.io.parameters.load import parse_settings
from kbf_localization.settings import plug_ins
plug_ins._entry_points = None
parse_settings({"sensors": {"wheels": {"kind": "Odometry", "topic": "odom", "fields": {"vx": "speed"}}}})
print([name for name, each in sys.modules.items() if name.startswith("kbf") and each.__file__.endswith(".so")])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
