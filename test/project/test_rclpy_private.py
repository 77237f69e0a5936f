"""All that reaches below rclpy's surface is in one file, so that a new ROS release has one place to break."""

import ast
import re
from pathlib import Path

import pytest

NODES = Path(__file__).parents[2] / "kbf_localization" / "nodes"
PRIVATE = re.compile(r"_(?!_|(replace|asdict|fields|make)$)\w+|handle|impl")  # a named tuple's methods are public


def private_uses(source):
    """Private names that the source reads or imports, and does not itself define."""
    used, defined = set(), set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute):
            is_own = isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self"
            (defined if is_own else used).add(node.attr)
        elif isinstance(node, ast.FunctionDef):
            defined.add(node.name)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            used.update(re.findall(r"\w+", ast.unparse(node)))
    return {name for name in used - defined if PRIVATE.fullmatch(name)}


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("self._state_machine.current_state", {"_state_machine"}),
        ("node._parameters = {}", {"_parameters"}),
        ("publisher.handle.publish_raw(data)", {"handle"}),
        ("from rclpy.impl.implementation_singleton import rclpy_implementation", {"impl"}),
        ("from rclpy import _rclpy_pybind11", {"_rclpy_pybind11"}),
        ("self._own = link._replace(stamp=self._own.__len__())", set()),
    ],
)
def test_every_form_is_seen(source, names):
    assert private_uses(source) == names


def test_only_one_file_uses_what_is_private():
    uses = {path.name: names for path in NODES.rglob("*.py") if (names := private_uses(path.read_text()))}
    assert list(uses) == ["rclpy_private.py"], uses
