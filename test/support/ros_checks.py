"""What must hold of a running node, however it was started. Shared by the process tests and the launch tests."""

from itertools import pairwise

from geometry_msgs.msg import PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from ros_probe import seconds
from std_msgs.msg import Float64, String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from kbf_localization.nodes.common.rclpy_private import LATCHED


def check_tracks_the_simulation(probe, node, namespace=""):
    filtered = probe.listen(Odometry, f"{namespace}/odometry/filtered")
    local = probe.listen(Odometry, f"{namespace}/odometry/local")
    poses = probe.listen(PoseWithCovarianceStamped, f"{namespace}/pose", LATCHED)
    status = probe.listen(String, f"{namespace}/{node}/status", LATCHED)
    nees = probe.listen(Float64, f"{namespace}/{node}/nees")
    markers = probe.listen(MarkerArray, f"{namespace}/{node}/landmarks")
    transforms = probe.listen(TFMessage, "/tf")
    probe.until(
        lambda: local and poses and nees and markers and transforms and status[-1:] == [String(data="tracking")]
    )
    probe.until(lambda: "nees_band" in probe.report("filter") and probe.report("tf"))

    assert all(seconds(earlier) < seconds(later) for earlier, later in pairwise(filtered))
    frames = [
        (each[-1].header.frame_id, each[-1].child_frame_id) for each in (filtered, local, transforms[-1].transforms)
    ]
    assert frames == [("map", "base_link"), ("odom", "base_link"), ("odom", "base_link")]
    assert [link.child_frame_id for link in transforms[-1].transforms] == ["odom", "base_link"]
    assert len(markers[-1].markers[0].points) == 6
    assert float(probe.report("filter")["rmse"]) < 0.5
    assert probe.report("tf")["message"] == "This node sends map→odom and odom→base_link."
    for sensor in ("wheels", "imu", "uwb"):
        assert int(probe.report(sensor)["fused"]) > 0
    assert any(key.startswith("calibration.") for key in probe.report("wheels"))


def check_names_what_it_waits_for(probe, namespace=""):
    """For config/example.yaml, on a robot whose odometry has another name."""
    probe.node.create_publisher(Odometry, "/wheel/odometry", 1)
    probe.until(lambda: "/wheel/odometry" in probe.report("wheels").get("message", ""))
    assert f"Waiting for {namespace}/odom: nothing publishes it" in probe.finding("wheels", "no_data")
