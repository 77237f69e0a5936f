"""The catalogue, the source and docs/diagnostics.md agree."""

import ast
import re
import runpy
from pathlib import Path
from string import Formatter

import pytest

from kbf_localization.diagnostics.catalogue import diagnose, entries, sections
from kbf_localization.records.diagnostics import ERROR, WARNING, Diagnostic

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def sources():
    return {path: ast.parse(path.read_text()) for path in (ROOT / "kbf_localization").rglob("*.py")}


def assignments(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign):
            target, value = node.targets[0], node.value
            both_tuples = isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)
            for name, each in zip(target.elts, value.elts, strict=False) if both_tuples else [(target, value)]:
                yield ast.unparse(name), each


def patterns(node, tree):
    """Regular expressions for the strings that an expression can stand for, through its module's assignments."""
    if isinstance(node, ast.IfExp):
        return patterns(node.body, tree) | patterns(node.orelse, tree)
    if isinstance(node, ast.Name):
        return {each for name, value in assignments(tree) if name == node.id for each in patterns(value, tree)}
    if isinstance(node, ast.JoinedStr):
        return {"".join(re.escape(part.value) if isinstance(part, ast.Constant) else ".*" for part in node.values)}
    return {re.escape(node.value)} if isinstance(node, ast.Constant) and isinstance(node.value, str) else set()


def calls(tree, name):
    found = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [call for call in found if getattr(call.func, "id", None) == name]


def test_a_case_adds_to_the_message_and_may_change_the_level():
    message = "Ranges to A7 are ignored: the landmark file does not list them."
    assert diagnose("unlisted_landmark", "uwb", ids="A7") == Diagnostic(WARNING, "uwb", "unlisted_landmark", message)
    similar = diagnose("unlisted_landmark.similar", "uwb", ids="A7", nearest="{a7}")
    assert (similar.code, similar.message) == ("unlisted_landmark", message + " The nearest listed id is {a7}.")
    message = "100% of recent readings on /uwb were not fused: outlier."
    found = diagnose("dropping.all", "uwb", share=1.0, topic="/uwb", reason="outlier")
    assert found == Diagnostic(ERROR, "uwb", "dropping", message)


def test_every_call_gives_the_values_of_its_entries_and_every_entry_is_used(sources):
    used = set()
    for path, tree in sources.items():
        for call in calls(tree, "diagnose"):
            where, given = f"{path}:{call.lineno}", {"source", None, *(keyword.arg for keyword in call.keywords)}
            assert patterns(call.args[0], tree), where
            for pattern in patterns(call.args[0], tree):
                names = [name for name in entries() if re.fullmatch(pattern, name)]
                assert names, where
                assert {field for name in names for _, field, _, _ in Formatter().parse(entries()[name][1])} <= given
                used.update(names)
    assert {name.partition(".")[0] for name in used} == {code for each in sections() for code in each.get("codes", ())}
    assert {name for name in entries() if "." in name} <= used


def test_only_the_catalogue_words_a_diagnostic(sources):
    assert [path.name for path, tree in sources.items() if calls(tree, "Diagnostic")] == ["catalogue.py"]


def test_every_drop_reason_has_an_entry(sources):
    """A reason is a few plain words, and the only such constant in the modules that judge readings."""
    listed = {reason for section in sections() for reason in section.get("reasons", ())}
    constants, reasons = set(), set()
    for path, tree in sources.items():
        constants |= {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
        if "sensors" in path.relative_to(ROOT).parts or path.stem in ("localizer", "decoder", "cdr_reader", "survey"):
            values = [getattr(value, "value", None) for name, value in assignments(tree) if name.isupper()]
            reasons |= {text for text in values if isinstance(text, str) and re.fullmatch(r"[a-z][A-Za-z' ]+", text)}
    assert reasons <= listed
    assert listed - {"over 4096 items"} <= constants


def test_the_page_is_current():
    page = runpy.run_path(str(ROOT / "docs/update_diagnostics.py"))["page"]()
    assert page == (ROOT / "docs/diagnostics.md").read_text(), "run `make docs`"
