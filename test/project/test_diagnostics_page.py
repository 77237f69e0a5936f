"""docs/diagnostics.md has a row for every finding and drop reason in the source, and no other."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
FINDINGS, REASONS = (ROOT / "docs/diagnostics.md").read_text().split("## Why a reading was not fused")
SOURCES = {path: ast.parse(path.read_text()) for path in (ROOT / "kbf_localization").rglob("*.py")}
# Where each call takes a finding's code.
CODE_ARGUMENT = {"Finding": 2, "_warn": 0}


def rows(text):
    return set(re.findall(r"^\| `([^`]+)` \|", text, re.MULTILINE))


def assignments(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign):
            target, value = node.targets[0], node.value
            both_tuples = isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)
            for name, each in zip(target.elts, value.elts, strict=False) if both_tuples else [(target, value)]:
                yield ast.unparse(name), each


def texts(node, tree):
    """The strings that an expression can stand for, through its module's assignments."""
    if isinstance(node, ast.IfExp):
        return texts(node.body, tree) | texts(node.orelse, tree)
    if isinstance(node, ast.Name):
        return {text for name, value in assignments(tree) if name == node.id for text in texts(value, tree)}
    return {node.value} if isinstance(node, ast.Constant) and isinstance(node.value, str) else set()


def test_every_code_has_a_row():
    codes = set()
    for tree in (tree for path, tree in SOURCES.items() if "Finding(" in path.read_text()):
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
            if (name := ast.unparse(call.func).rpartition(".")[2]) in CODE_ARGUMENT:
                codes |= texts(call.args[CODE_ARGUMENT[name]], tree)
    assert codes == rows(FINDINGS)


def test_every_drop_reason_has_a_row():
    """A reason is a few plain words, and the only such text in the modules that judge readings."""
    reasons = set()
    for path, tree in SOURCES.items():
        if path.parent.name == "sensors" or path.stem in ("localizer", "rewinder", "reader", "decoder", "inputs"):
            values = [value for name, value in assignments(tree) if name.isupper()]
            if path.parent.name == "io":
                values += [node.value for node in ast.walk(tree) if isinstance(node, ast.Return)]
                drops = (node for node in ast.walk(tree) if isinstance(node, ast.Call) and len(node.args) == 2)
                values += [call.args[1] for call in drops if ast.unparse(call.func) == "self.drop"]
            reasons |= {
                text for value in values for text in texts(value, tree) if re.fullmatch(r"[a-z][A-Za-z' ]+", text)
            }
    assert reasons == rows(REASONS) - {"over 4096 items"}
