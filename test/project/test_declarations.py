"""Mistakes in a .pxd file that the build does not catch."""

import re
from pathlib import Path

import pytest

import kbf_localization

C_KEYWORDS = set(
    "auto case char const default do double enum extern float goto inline int long register restrict short signed "
    "sizeof static struct switch typedef union unsigned void volatile".split()
)


def test_no_readable_attribute_is_named_like_a_c_keyword():
    """Cython 3.0.8, which ROS 2 Jazzy has, puts the name of an attribute that Python can read into C as it is."""
    declarations = Path(__file__).parents[2].glob("kbf_localization/**/*.pxd")
    lines = re.findall(r"cdef (?:readonly|public) ([^#\n]*)", "\n".join(path.read_text() for path in declarations))
    names = {re.findall(r"\w+", part)[-1] for line in lines for part in line.split(",")}
    assert "stamp" in names
    assert not names & C_KEYWORDS


def test_no_noexcept_function_can_raise():
    """Cython would print the error and carry on, so a failed allocation would end in a write through a null pointer."""
    root = Path(kbf_localization.__file__).parents[1]
    modules = [path.relative_to(root).with_suffix(".c") for path in root.glob("kbf_localization/**/*.pxd")]
    if not (root / "build/cython").is_dir():
        pytest.skip("the generated C is not beside the package")
    code = "".join((root / "build/cython" / module).read_text() for module in modules)
    assert modules
    assert re.findall(r'__Pyx_WriteUnraisable\("([\w.]+)"', code) == []
