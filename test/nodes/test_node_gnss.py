"""One node with a receiver, and the messages of the other kinds."""

import math

import pytest
from geometry_msgs.msg import (
    AccelWithCovarianceStamped,
    PoseWithCovarianceStamped,
    Twist,
    TwistStamped,
    TwistWithCovarianceStamped,
)
from nav_msgs.msg import Odometry
from ros_probe import stamp
from sensor_msgs.msg import NavSatFix
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from kbf_localization.maps.geodetic import Earth

DATUM = (48.0, 11.0, 500.0)


def start(probe, sensors, more=""):
    path = probe.folder / "params.yaml"
    path.write_text(f"/**:\n  ros__parameters: {{sensors: {{{sensors}}}, {more}}}\n")
    probe.start("ekf_node", "--params-file", path)


def now(probe):
    return probe.node.get_clock().now().nanoseconds / 1e9


def test_one_node_gives_both_transforms_a_fix_and_an_acceleration(probe):
    sensors = "speed: {kind: twist, topic: twist}, gps: {kind: gnss, topic: fix, stddev: 0.02}"
    start(probe, sensors, f"datum: {list(DATUM)}, publish_acceleration: true")
    twists, fixes = probe.publisher(TwistWithCovarianceStamped, "twist"), probe.publisher(NavSatFix, "fix")
    filtered, transforms = probe.listen(NavSatFix, "gps/filtered"), probe.listen(TFMessage, "/tf")
    accelerations, poses = (
        probe.listen(AccelWithCovarianceStamped, "accel/filtered"),
        probe.listen(Odometry, "odometry/filtered"),
    )
    earth, began = Earth(DATUM), now(probe)
    sent = [began]

    def circle():
        """At 2 m/s and 1 rad/s about (100, 50)."""
        if (at := now(probe)) > sent[-1] + 0.03:
            sent.append(at)
            header = Header(stamp=stamp(at), frame_id="base_link")
            twist, fix = TwistWithCovarianceStamped(header=header), NavSatFix(header=header)
            twist.twist.twist.linear.x, twist.twist.twist.angular.z = 2.0, 1.0
            east, north = 100 + 2 * math.cos(at - began), 50 + 2 * math.sin(at - began)
            fix.latitude, fix.longitude, fix.altitude = earth.from_map(east, north, 0.0)
            fix.status.status = 0
            twists.publish(twist)
            fixes.publish(fix)
        settled = poses and poses[-1].pose.covariance[35] < 0.01 and len(accelerations) > 30
        return settled and filtered and probe.report("filter").get("datum.latitude")

    assert probe.until(circle) == "48"
    x, y, _ = earth.to_map(filtered[-1].latitude, filtered[-1].longitude, filtered[-1].altitude)
    assert math.dist((x, y), (100, 50)) == pytest.approx(2.0, abs=0.2) and filtered[-1].position_covariance[0] > 0
    assert accelerations[-1].accel.accel.linear.y == pytest.approx(2.0, abs=0.3)

    def sent_frames():
        return {(each.header.frame_id, each.child_frame_id) for message in transforms for each in message.transforms}

    probe.until(lambda: circle() and sent_frames() == {("map", "odom"), ("odom", "base_link")})


@pytest.mark.parametrize("kind", [Twist, TwistStamped])
def test_a_pose_places_the_base_and_a_command_moves_it(probe, kind):
    start(probe, "camera: {kind: pose, topic: seen}, joystick: {kind: command, topic: cmd_vel}")
    seen, commands = probe.publisher(PoseWithCovarianceStamped, "seen"), probe.publisher(kind, "cmd_vel")
    poses = probe.listen(Odometry, "odometry/filtered")
    pose = PoseWithCovarianceStamped(header=Header(stamp=stamp(now(probe)), frame_id="map"))
    pose.pose.pose.position.x = 7.0
    probe.until(lambda: poses or seen.publish(pose))
    assert poses[0].pose.pose.position.x == pytest.approx(7.0, abs=0.01)

    def moved():
        command = kind()
        if kind is TwistStamped:
            command.header.stamp = stamp(now(probe))
        getattr(command, "twist", command).linear.x = 1.0
        commands.publish(command)
        return poses[-1].pose.pose.position.x > 7.3

    probe.until(moved)
