"""Cython 3.0.8, which ROS 2 Jazzy has, puts the name of an attribute that Python can read into C as it is."""

import re
from pathlib import Path

C_KEYWORDS = set(
    "auto case char const default do double enum extern float goto inline int long register restrict short signed "
    "sizeof static struct switch typedef union unsigned void volatile".split()
)


def test_no_readable_attribute_is_named_like_a_c_keyword():
    declarations = Path(__file__).parents[1].glob("kbf_localization/**/*.pxd")
    lines = re.findall(r"cdef (?:readonly|public) ([^#\n]*)", "\n".join(path.read_text() for path in declarations))
    names = {re.findall(r"\w+", part)[-1] for line in lines for part in line.split(",")}
    assert "stamp" in names
    assert not names & C_KEYWORDS
