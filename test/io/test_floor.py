"""Landmarks' heights and the estimate's z count from the floor, in a replay as in a node."""

import math

import numpy as np
import pytest
from test_replay import ANCHORS, START, WIRE, kbf_replay, parameters, rows
from wire import ODOMETRY, RANGE, TF, header, link, odometry

HEIGHT, CEILING = 0.6, 4.0  # m, of base_link and of the anchors
PARENT, CHILD = (
    link("base_footprint", "base_link", (0, 0, HEIGHT)),
    link("base_link", "base_footprint", (0, 0, -HEIGHT)),
)
TAG = link("base_link", "tag", (0, 0, 0.5))


def drive(tree, tag_height):
    yield "/tf_static", TF, START, {"transforms": tree}
    for step in range(120):
        x, anchor = step / 20, "ABC"[step % 3]
        distance = math.dist((x, 0, tag_height), (*ANCHORS[anchor], CEILING))
        yield "/odom", ODOMETRY, START + x, odometry(START + x, 1.0)
        yield "/uwb", RANGE, START + x, {"header": header(START + x, anchor), "range": distance}


@pytest.mark.parametrize(
    ("tree", "uwb", "tag_height", "base", "z", "options"),
    [
        ([PARENT], "", HEIGHT, "base_link", HEIGHT, []),
        ([PARENT], "mount: [0, 0, 0.5, 0, 0, 0]", HEIGHT + 0.5, "base_link", HEIGHT, ["--smooth"]),
        ([CHILD, TAG], "frame: tag", HEIGHT + 0.5, "base_link", HEIGHT, ["--filter", "ukf"]),
        ([PARENT, TAG], "frame: tag", HEIGHT + 0.5, "base_footprint", 0.0, []),
        ([CHILD, TAG], "frame: tag", HEIGHT + 0.5, "base_footprint", 0.0, []),
    ],
)
def test_the_base_and_its_tag_stand_above_the_floor(tmp_path, tree, uwb, tag_height, base, z, options):
    path = parameters(tmp_path, uwb=f"topic: uwb, {uwb}", more=f"initial_pose: [0, 0, 0], base_frame: {base}")
    lines = "".join(f"{name},{x},{y},{CEILING}\n" for name, (x, y) in ANCHORS.items())
    (tmp_path / "map.csv").write_text(f"id,x,y,z\n{lines}")
    kbf_replay(WIRE.write_bag(tmp_path / "bag", drive(tree, tag_height)), tmp_path / "out", "--params", path, *options)
    table = rows(tmp_path / "out")
    assert table["z"] == pytest.approx(z)
    assert np.loadtxt(tmp_path / "out/trajectory.tum")[:, 3] == pytest.approx(z)
    assert np.hypot(table["x"] - (table["t"] - START), table["y"])[25:].max() < 0.02
