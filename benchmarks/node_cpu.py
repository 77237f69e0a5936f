"""A node's CPU as a share of the idle baseline's, at two loads: `python -m benchmarks.node_cpu`.

The idle baseline is an rclpy node on the default executor that does nothing with its input and publishes two
fresh Odometry messages a tick. Both get the same simulated drive, and every output that is on by default has a
subscriber. Linux only, as it reads /proc.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from rclpy.serialization import serialize_message
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu
from tf2_msgs.msg import TFMessage

from benchmarks.ros import executable, keep_traffic_local
from kbf_localization.io.definitions import message_class
from kbf_localization.io.robot_files import PARAMETERS, write_robot_files
from kbf_localization.nodes.inbox import Inbox
from kbf_localization.simulation import Scenario, simulate
from kbf_localization.simulation.messages import messages, nanoseconds, topic_types

LOADS = ((100, 50, 50), (1000, 200, 100))  # IMU, odometry, output in Hz
WARM_UP = 2.0  # s


def idle_baseline(rate):
    node = rclpy.create_node("idle")
    node.create_subscription(Imu, "imu", lambda _: None, qos_profile_sensor_data)
    node.create_subscription(Odometry, "odom", lambda _: None, qos_profile_sensor_data)
    publishers = [node.create_publisher(Odometry, topic, 10) for topic in ("odometry/filtered", "odometry/local")]
    node.create_timer(1 / rate, lambda: [publisher.publish(Odometry()) for publisher in publishers])
    rclpy.spin(node)


def cpu_seconds(process):
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def megabytes(process):
    return int(Path(f"/proc/{process.pid}/status").read_text().partition("VmRSS:")[2].split()[0]) / 1024


def measure(command, recording, options):
    """CPU in % of a core, output rate, memory, and seconds from starting the process to its first output."""
    node = rclpy.create_node("load")
    publishers = {
        topic: node.create_publisher(message_class(name), topic, 100) for topic, name in topic_types(recording).items()
    }
    heard = {Odometry: "odometry/filtered", TFMessage: "/tf", DiagnosticArray: "/diagnostics"}
    poses, *others = inboxes = [Inbox(node, kind, topic, print) for kind, topic in heard.items()]
    drive = messages(recording, lambda name: message_class(name)(), -recording.measurements[0].received)
    queue = [(topic, due, serialize_message(message)) for topic, due, message in drive if topic != "ground_truth"]
    if options.clock:
        publishers["/clock"] = node.create_publisher(Clock, "/clock", 100)
        ticks = range(int(queue[-1][1] * options.clock))
        queue += [("/clock", tick / options.clock, serialize_message(Clock())) for tick in ticks]
        queue.sort(key=lambda entry: entry[1])

    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    started, outputs, window, listened = time.time(), [], None, 0.0
    try:
        for topic, due, data in queue:
            time.sleep(max(started + due - time.time(), 0))
            stamp = divmod(nanoseconds(started + due), 10**9)
            publishers[topic].publish(
                data[:4] + b"".join(part.to_bytes(4, sys.byteorder) for part in stamp) + data[12:]
            )
            if due > listened + 0.1:
                listened = due
                poses.drain(outputs)
                for inbox in others:
                    inbox.drain([])
                if window is None and outputs and time.time() > outputs[0][0] + WARM_UP:
                    window = time.time(), cpu_seconds(process), len(outputs)
                if window and time.time() > window[0] + options.seconds:
                    break
        if window is None:
            sys.exit(f"No output from {command}.")
        elapsed = time.time() - window[0]
        cpu, rate = 100 * (cpu_seconds(process) - window[1]) / elapsed, (len(outputs) - window[2]) / elapsed
        return cpu, rate, megabytes(process), outputs[0][0] - started
    finally:
        process.terminate()
        process.wait()
        for inbox in inboxes:
            inbox.close()
        node.destroy_node()


def compare(load, options):
    imu, odometry, rate = load
    scenario = Scenario(
        duration=options.seconds + WARM_UP + 10, imu_rate=imu, odometry_rate=odometry, range_rate=options.ranges
    )
    recording = simulate(scenario, 0).with_settings(rate=float(rate), ground_truth=None)
    with tempfile.TemporaryDirectory() as folder:
        write_robot_files(recording, Path(folder))
        ours = [executable(options.node), "--ros-args", "--params-file", f"{folder}/{PARAMETERS}"]
        ours += ["-p", f"use_sim_time:={bool(options.clock)}"]
        idle = [sys.executable, "-m", "benchmarks.node_cpu", "--idle", str(rate)]
        pairs = [[measure(each, recording, options) for each in (idle, ours)] for _ in range(options.pairs)]
    ratio = statistics.median(node[0] / baseline[0] for baseline, node in pairs)
    baseline = statistics.median(baseline[0] for baseline, _ in pairs)
    cpu, output, memory, first = map(statistics.median, zip(*(node for _, node in pairs), strict=True))
    figures = f"{baseline:.1f} | {cpu:.1f} | {ratio:.2f} | {output:.1f} | {memory:.0f} | {first:.2f}"
    print(f"| {imu} + {odometry} → {rate} | {figures} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--node", default="ekf_node")
    parser.add_argument("--ranges", type=float, default=0.0, help="ranges a second, on top of the load")
    parser.add_argument("--clock", type=float, default=0.0, help="run the node on a /clock of this rate")
    parser.add_argument("--seconds", type=float, default=5.0, help="length of each measurement")
    parser.add_argument("--pairs", type=int, default=3, help="the median of so many is shown")
    parser.add_argument("--idle", type=float, metavar="RATE", help="be the idle baseline")
    options = parser.parse_args()
    if options.idle:
        rclpy.init()
        idle_baseline(options.idle)
        return
    keep_traffic_local()
    rclpy.init()
    print("| IMU + odometry → output, Hz | Idle, % | Node, % | Ratio | Output, Hz | RSS, MB | First output, s |")
    print("|---" * 7 + "|")
    for load in LOADS:
        compare(load, options)


if __name__ == "__main__":
    main()
