"""Each limit that docs/limits.md states for a parameter is the one that is enforced."""

import re
from pathlib import Path

import pytest

from kbf_localization.errors import InputError
from kbf_localization.io.parameters import parse_settings

PAGE = (Path(__file__).parents[1] / "docs/limits.md").read_text()
SENSORS = {"sensors": {"wheels": {"kind": "odometry", "topic": "odom"}}}


@pytest.mark.parametrize("name", ["particles", "max_particles", "rewind_window", "rate"])
def test_the_stated_limit_is_taken_and_more_is_refused(name):
    limit = int(re.search(rf"`{name}`[^|]*\| ([\d,]+)", PAGE)[1].replace(",", ""))
    assert getattr(parse_settings(SENSORS | {name: limit}), name) == limit
    with pytest.raises(InputError, match=f"{name}.*out of range"):
        parse_settings(SENSORS | {name: limit + 1})
