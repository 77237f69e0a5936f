"""The nodes as processes, over DDS."""

import signal
from pathlib import Path

import numpy as np
import pytest
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import serialize_message
from ros_checks import check_names_what_it_waits_for, check_tracks_the_simulation
from ros_probe import seconds, stamp
from ros_robot import PARAMETERS, Robot, write_files
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu
from std_msgs.msg import Float64, Header

from kbf_localization.io.files.robot_files import write_robot_files
from kbf_localization.settings.schema import Settings
from kbf_localization.simulation import SCENARIOS, simulate

EXAMPLE = Path(__file__).parents[2] / "config/example.yaml"


def set_parameter(probe, name, value):
    parameters = [Parameter(name, value=value).to_parameter_msg()]
    return probe.call(SetParameters, "ekf_node/set_parameters", parameters=parameters).results[0]


def test_ukf_node_tracks_sim_node(probe):
    write_robot_files(simulate(SCENARIOS["hall"], 0), probe.folder)
    probe.start("ukf_node", "--params-file", probe.folder / "params.yaml", "-r", "__ns:=/robot")
    probe.start("sim_node", "-r", "__ns:=/robot")
    check_tracks_the_simulation(probe, "ukf_node", "/robot")


def test_silence_is_explained_and_two_signals_end_it_cleanly(probe):
    process = probe.start("ekf_node", "--params-file", EXAMPLE, "-p", "use_sim_time:=true")
    probe.node.create_publisher(Float64, "ranges", 1)
    check_names_what_it_waits_for(probe)
    assert "nothing arrives on /clock" in probe.finding("clock", "no_clock")
    assert "std_msgs/msg/Float64" in probe.finding("uwb", "no_data")

    clock = probe.publisher(Clock, "/clock")
    probe.node.create_timer(0.05, lambda: clock.publish(Clock(clock=stamp(5.0))))
    assert "paused at 5.000 s" in probe.finding("clock", "clock_paused")
    assert probe.stop(process, (signal.SIGTERM, signal.SIGINT, signal.SIGINT)) == 0


def test_parameters_mean_what_was_typed_and_live_ones_change(probe):
    extra = probe.folder / "from_launch"
    extra.write_text(
        "/ekf_node:\n  ros__parameters:\n    initial_pose_stddev: !!python/tuple\n    - 1\n    - 1.5\n    - 1\n"
    )
    overrides = (
        "sensors.uwb.where.header.frame_id:=0x604F",
        "ekf_node:sensors.wheels.stddev:=5e-06",
        "other:gate:=1",
        "rate:=5",
    )
    robot = Robot(probe, "--params-file", extra, *(word for rule in overrides for word in ("-p", rule)))
    expected = {
        "rate": 5.0,
        "gate": Settings.gate,
        "initial_pose_stddev": [1.0, 1.5, 1.0],
        "sensors.uwb.where.header.frame_id": "0x604F",
        "sensors.wheels.stddev": 5e-6,
        "sensors.uwb.stddev": None,
        "use_sim_time": True,
    }
    values = probe.call(GetParameters, "ekf_node/get_parameters", names=list(expected)).values
    assert list(map(parameter_value_to_python, values)) == list(expected.values())

    assert "out of range" in set_parameter(probe, "rate", -1.0).reason
    assert "read-only" in set_parameter(probe, "base_frame", "other").reason
    assert "Restart" in set_parameter(probe, "use_sim_time", False).reason
    assert set_parameter(probe, "sensors.uwb.stddev", 0.2).successful
    assert "out of range" in set_parameter(probe, "gate", 0).reason
    assert "sensors.uwb.stddev" in set_parameter(probe, "sensors.uwb.stddev", "wide").reason
    assert set_parameter(probe, "gate", 5).successful
    assert set_parameter(probe, "rate", 20).successful
    robot.drive_until(lambda: len(robot.poses) > 10)
    assert np.allclose(np.diff([seconds(pose) for pose in robot.poses]), 1 / 20)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        (PARAMETERS.replace("rate", "rates"), "Did you mean rate?"),
        (PARAMETERS.replace("/**", "ekf_node"), "no sensors for the node /robot/ekf_node"),
        (PARAMETERS.replace("topic: ranges", "topic: ranges, type: none/msg/Such"), "none/msg/Such is not installed"),
        (PARAMETERS.replace("topic: odom", "topic: wheel-odom"), "'wheel-odom' is no topic name"),
    ],
    ids=["misspelt", "other node", "type", "topic"],
)
def test_bad_parameters_get_a_short_message(probe, parameters, message):
    process = probe.start("ekf_node", "--params-file", write_files(probe.folder, parameters), "-r", "__ns:=/robot")
    assert probe.stop(process, ()) == 1
    assert message in probe.log


def test_on_wall_time_types_are_discovered_and_a_flood_is_counted(probe):
    parameters = PARAMETERS.replace("topic: ranges", "topic: ranges, range: data, landmark: y")
    parameters += "      imu: {kind: imu, topic: imu}\n"
    process = probe.start("ekf_node", "--params-file", write_files(probe.folder, parameters))
    probe.node.create_publisher(Clock, "/clock", 1)
    wheels = probe.publisher(Odometry, "odom", qos_profile_sensor_data)
    ranges, imu = probe.publisher(Float64, "ranges"), probe.publisher(Imu, "imu")
    poses = probe.listen(Odometry, "odometry/filtered")

    def sense():
        header = Header(stamp=probe.node.get_clock().now().to_msg())
        wheels.publish(Odometry(header=header, child_frame_id="base_link"))
        imu.publish(Imu(header=header))
        ranges.publish(Float64(data=8.0))

    probe.node.create_timer(0.05, sense)
    probe.until(lambda: poses and all(int(probe.report(name).get("received", 0)) for name in ("uwb", "imu")))
    assert "use_sim_time is false" in probe.finding("clock", "clock_unused")

    reading = serialize_message(Imu(header=Header(stamp=probe.node.get_clock().now().to_msg())))
    process.send_signal(signal.SIGSTOP)
    for _ in range(3000):
        imu.publish(reading)
    process.send_signal(signal.SIGCONT)
    probe.finding("imu", "messages_lost")
    assert 1500 < int(probe.report("imu")["dropped.lost in transport"]) <= 3100
