from math import nan, sqrt

import numpy as np
import pytest

from kbf_localization.core.se3 import from_mount
from kbf_localization.io.tf.mounts import Mounts
from kbf_localization.io.tf.static_tree import StaticTree
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.diagnostics import OK, WARNING
from kbf_localization.settings.schema import SensorSettings, Settings

QUARTER_TURN = (0, 0, sqrt(0.5), sqrt(0.5))
AHEAD = (1, 0, 0, 0, 0, 0, 1)


def mounts_of(kind="imu", **keys):
    applied = {}
    settings = Settings(sensors=(SensorSettings(name="s", kind=kind, topic="t", **keys),))
    mounts = Mounts(settings, Landmarks(("A1",), np.zeros((1, 3))), applied.__setitem__)
    mounts.add("base_link", "imu_link", AHEAD)
    return mounts, applied


def test_lookup_goes_up_and_down_the_tree():
    tree = StaticTree()
    tree.add("/footprint", "base", (0, 0, 1, *QUARTER_TURN))
    tree.add("footprint", "/mast", AHEAD)
    assert tree.parent_of("base") == "footprint"
    assert tree.lookup("base", "mast") == pytest.approx(from_mount((0, -1, -1, 0, 0, -np.pi / 2)))
    assert tree.lookup("base", "elsewhere") is None


@pytest.mark.parametrize(
    "link", [("b", "a", AHEAD), ("a", "a", AHEAD), ("c", "a", (nan, *AHEAD[1:])), ("c", "a", (0,) * 7)]
)
def test_loops_and_garbage_are_kept_out_of_the_tree(link):
    tree = StaticTree()
    tree.add("a", "b", AHEAD)
    tree.add(*link)
    assert tree.parent_of("a") is None


@pytest.mark.parametrize(
    ("keys", "frame", "x"),
    [({}, "/imu_link", 1), ({"frame": "imu_link"}, "", 1), ({"mount": (2, 0, 0, 0, 0, 0)}, "imu_link", 2)],
)
def test_mount_beats_frame_beats_message(keys, frame, x):
    mounts, applied = mounts_of(**keys)
    mounts.see_frame(0, frame)
    assert (applied[0][0, 3], mounts.findings()) == (x, [])


def test_an_unknown_frame_is_named_until_its_transform_comes():
    mounts, applied = mounts_of()
    mounts.see_frame(0, "bot::imu_link::imu")
    (finding,) = mounts.findings()
    assert (finding.level, applied) == (WARNING, {})
    assert all(part in finding.message for part in ("'bot::imu_link::imu'", "'imu_link'", "sensors.s.mount"))
    mounts.add("imu_link", "bot::imu_link::imu", AHEAD)
    mounts.resolve()
    assert (applied[0][0, 3], mounts.findings()) == (2, [])


@pytest.mark.parametrize(("frame", "levels"), [("base_link", []), ("A1", [OK]), (None, [OK]), ("", [WARNING])])
def test_identity_is_never_assumed_in_silence(frame, levels):
    mounts, _ = mounts_of("range")
    mounts.see_frame(0, frame)
    assert [finding.level for finding in mounts.findings()] == levels


def test_a_second_frame_on_one_sensor_is_named_and_does_not_move_it():
    mounts, applied = mounts_of()
    for frame in "imu_link", "base_link", "imu_link", "":
        mounts.see_frame(0, frame)
    assert (applied[0][0, 3], [finding.code for finding in mounts.findings()]) == (1, ["several_frames"])
