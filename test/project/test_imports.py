"""Imports point one way, as docs/architecture.md says."""

import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "kbf_localization"
LAYERS = [
    {"errors", "registry"},
    {"core", "records", "settings"},
    {"filters", "maps", "models", "diagnostics"},
    {"process", "global_localization", "slam"},
    {"sensors"},
    {"estimator"},
    {"mapping", "tracking", "simulation"},
    {"io", "report"},
    {"runtime"},
    {"tools", "api"},
    {"nodes", "cli", "__init__"},
]
LAYER = {name: height for height, names in enumerate(LAYERS) for name in names}
IMPORT = re.compile(r"^\s*(?:from\s+(\S+)\s+c?import\s+(\([^)]*\)|.*)|c?import\s+(.*))", re.MULTILINE)


def imported(source):
    """The dotted names that a .py or .pxd imports, even inside a function."""
    for module, members, modules in IMPORT.findall(source):
        for entry in re.sub(r"#.*|[()]", "", members or modules).split(","):
            if words := entry.split():
                yield f"{module}.{words[0]}" if module else words[0]


@pytest.fixture(scope="module")
def imports():
    """Triples of a file, the part of the package that holds it, and a name that it imports."""
    files = [path.relative_to(PACKAGE) for pattern in ("*.py", "*.pxd") for path in PACKAGE.rglob(pattern)]
    return [
        (str(path), path.parts[0].removesuffix(".py"), name)
        for path in files
        for name in imported((PACKAGE / path).read_text())
    ]


def test_every_form_of_import_is_seen():
    source = "import a.b as c, d\nfrom e cimport (\n  f,  # why\n  g,\n)\ndef late():\n  from . import h\ncimport i\n"
    assert list(imported(source)) == ["a.b", "d", "e.f", "e.g", "..h", "i"]


def test_imports_point_down(imports):
    own = [(path, part, name) for path, part, name in imports if name.startswith(f"{PACKAGE.name}.")]
    assert {Path(path).suffix for path, _, _ in own} == {".py", ".pxd"}
    assert [(path, name) for path, part, name in own if LAYER[name.split(".")[1]] > LAYER[part]] == []


def test_no_two_packages_depend_on_each_other(imports):
    graph = TopologicalSorter()
    for _, part, name in imports:
        if name.startswith(f"{PACKAGE.name}.") and name.split(".")[1] != part:
            graph.add(part, name.split(".")[1])
    assert set(graph.static_order()) == set(LAYER)


def test_imports_are_absolute(imports):
    assert [(path, name) for path, _, name in imports if name.startswith(".")] == []


def test_only_nodes_import_rclpy(imports):
    assert {part for _, part, name in imports if name.split(".")[0] == "rclpy"} == {"nodes"}


def test_folders_are_small_and_class_names_are_defined_once():
    files = [path for path in PACKAGE.rglob("*.py") if path.stem != "__init__"]
    assert max(Counter(path.parent for path in files).values()) <= 20
    classes = Counter(name for path in files for name in re.findall(r"^class (\w+)", path.read_text(), re.MULTILINE))
    assert [name for name, count in classes.items() if count > 1] == []
