"""`targets_node` as a process, over DDS."""

import csv

import numpy as np
import pytest
from geometry_msgs.msg import Point, PointStamped, PoseArray
from sensor_msgs.msg import NavSatFix, NavSatStatus
from std_msgs.msg import Header
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from benchmarks.targets import geodetic


def test_points_and_fixes_become_targets_that_are_shown_and_saved(probe):
    path = probe.folder / "targets.csv"
    path.write_text("earlier")
    probe.start("targets_node", "-p", "labels:=[red]", "-p", "datum:=[43, -80]", "-p", f"save_targets:={path}")
    poses, markers = probe.listen(PoseArray, "targets"), probe.listen(MarkerArray, "targets_node/markers")
    points, fixes = probe.publisher(PointStamped, "detections"), probe.publisher(NavSatFix, "detections/red")
    assert not probe.call(Trigger, "save").success
    random = np.random.default_rng(0)

    def send():
        (x, y), offset = random.normal((5.0, 2.0), 0.3), random.normal((-9.0, 4.0), 0.3, (1, 2))
        ((latitude, longitude),) = geodetic(offset, (43.0, -80.0))
        points.publish(PointStamped(header=Header(frame_id="map"), point=Point(x=x, y=y)))
        points.publish(PointStamped(header=Header(frame_id="camera"), point=Point(x=x + 30.0, y=y)))
        fixes.publish(NavSatFix(status=NavSatStatus(status=0), latitude=latitude, longitude=longitude))
        fixes.publish(NavSatFix(status=NavSatStatus(status=NavSatStatus.STATUS_NO_FIX)))
        return poses and len(poses[-1].poses) == 2 and markers and len(markers[-1].markers) == 5

    probe.until(send)
    found = np.array([(each.position.x, each.position.y) for each in poses[-1].poses])
    assert found == pytest.approx(np.array([(5.0, 2.0), (-9.0, 4.0)]), abs=0.3)
    assert [each.text for each in markers[-1].markers if each.text] == ["1", "red_1"]
    assert probe.call(Trigger, "save").success
    assert [row["label"] for row in csv.DictReader(path.read_text().splitlines())] == ["", "red"]
    assert [each.read_text() for each in probe.folder.glob("*.bak")] == ["earlier"]
    assert "A detection is dropped" in probe.log
