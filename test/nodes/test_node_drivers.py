"""Every layout of range message at once, through a node, as generated message types."""

import math

from nav_msgs.msg import Odometry
from range_drivers import LANDMARKS, POSE, drivers
from wire import header, odometry, xyz

from kbf_localization.io.messages.definitions import from_class, message_class
from kbf_localization.io.parameters.load import dump_settings
from kbf_localization.settings.schema import SensorSettings, Settings


def build(kind, values):
    fields = dict(from_class(message_class(kind))[kind])

    def member(name, value):
        if isinstance(value, dict):
            return build(fields[name].partition("[")[0], value)
        return [member(name, each) for each in value] if isinstance(value, list) else value

    return message_class(kind)(**{name: member(name, value) for name, value in values.items()})


def test_a_node_reads_every_layout(probe):
    sensors = [sensor for driver in drivers(0).values() for sensor in driver.sensors]
    wheels = SensorSettings(name="wheels", kind="odometry", topic="odom")
    start = {"initial_pose": (POSE[0] + 0.1, POSE[1] - 0.1, 0.0), "initial_pose_stddev": (0.5, 0.5, 0.05)}
    settings = Settings(sensors=(wheels, *sensors), landmarks="landmarks.csv", rate=10, **start)
    (probe.folder / "landmarks.csv").write_text(LANDMARKS)
    (probe.folder / "params.yaml").write_text(dump_settings(settings))
    poses = probe.listen(Odometry, "odometry/filtered")
    probe.start("ekf_node", "--params-file", probe.folder / "params.yaml")
    publishers = {}

    def publish():
        now = probe.node.get_clock().now().nanoseconds / 1e9
        rows = [row for driver in drivers(now).values() for row in driver.messages]
        for topic, kind, values in [("odom", "nav_msgs/msg/Odometry", odometry(now)), *rows]:
            if topic not in publishers:
                publishers[topic] = probe.node.create_publisher(message_class(kind), topic, 50)
            publishers[topic].publish(build(kind, values))

    probe.node.create_timer(0.25, publish)
    probe.until(lambda: all(int(probe.report(sensor.name).get("fused", 0)) >= 4 for sensor in sensors))
    for sensor in sensors:
        report = probe.report(sensor.name)
        assert float(report["within_3_sigma"]) == 1, (sensor.name, report)
        # The tag frame has eight places, and four anchors.
        assert sensor.name == "tag_frame" or report["fused"] == report["received"], (sensor.name, report)
    position = poses[-1].pose.pose.position
    assert math.dist((position.x, position.y), POSE[:2]) < 0.03


def test_a_node_follows_a_tags_points(probe):
    (probe.folder / "params.yaml").write_text("/**: {ros__parameters: {sensors: {tag: {kind: pose, topic: tag}}}}")
    poses = probe.listen(Odometry, "odometry/filtered")
    probe.start("ekf_node", "--params-file", probe.folder / "params.yaml")
    kind = "geometry_msgs/msg/PointStamped"
    publisher = probe.node.create_publisher(message_class(kind), "tag", 10)

    def publish():
        now = probe.node.get_clock().now().nanoseconds / 1e9
        publisher.publish(build(kind, {"header": header(now, "map"), "point": xyz(3.0, -2.0, 0.0)}))

    probe.node.create_timer(0.05, publish)
    probe.until(lambda: poses and int(probe.report("tag").get("fused", 0)) >= 4)
    position = poses[-1].pose.pose.position
    assert math.dist((position.x, position.y), (3, -2)) < 0.01
