"""A kind from another package, and a mapped message, in a live node."""

import math

import pytest
from nav_msgs.msg import Odometry
from ros_probe import stamp
from sensor_msgs.msg import FluidPressure
from std_msgs.msg import Float64, Header


def test_the_barometer_gives_the_height_while_a_bare_number_gives_the_speed(barometer, probe):
    path = probe.folder / "params.yaml"
    path.write_text("""/**:
  ros__parameters:
    motion: spatial
    sensors:
      log: {kind: twist, topic: speed, fields: {vx: data}, scale: 0.01}
      baro: {kind: barometer, topic: pressure, temperature: 25, stddev: 0.5}
""")
    probe.start("ekf_node", "--params-file", path)
    pressures, poses = probe.publisher(FluidPressure, "pressure"), probe.listen(Odometry, "odometry/filtered")
    speeds, sent = probe.publisher(Float64, "speed"), [0.0]

    def climb():
        """By 2 cm a reading, to 1 m."""
        if (now := probe.node.get_clock().now().nanoseconds / 1e9) > sent[-1] + 0.02:
            sent.append(now)
            pressure = 96000.0 * math.exp(-min(max(0.02 * (len(sent) - 10), 0.0), 1.0) / (29.27 * 298.15))
            pressures.publish(FluidPressure(header=Header(stamp=stamp(now)), fluid_pressure=pressure))
            speeds.publish(Float64(data=50.0))
        return len(sent) > 90 and poses and probe.report("baro")

    report = probe.until(climb)
    assert poses[-1].pose.pose.position.z == pytest.approx(1.0, abs=0.2)
    assert poses[-1].twist.twist.linear.x == pytest.approx(0.5, abs=0.05)
    assert any("ground_pressure" in key for key in report)
