"""Memory over a long run: `python -m benchmarks.memory [node | replay | offline]`.

A robot circles among four anchors, with noisy odometry, gyro, ranges and ground truth. `node` feeds a node ten hours
of that on a fast /clock. `replay` gives `kbf replay` a bag, and one ten times longer. `offline` gives `kbf tune` and
`kbf replay --smooth` three hours of the simulator's hall at its usual rates. Linux only, as it reads /proc.
"""

import argparse
import math
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Odometry
from rclpy.serialization import deserialize_message, serialize_message
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, Range
from tf2_msgs.msg import TFMessage

from benchmarks.node_load import megabytes
from benchmarks.ros import executable, keep_traffic_local
from kbf_localization.io import bag_writer
from kbf_localization.nodes.common.rclpy_private import RawSubscription
from kbf_localization.simulation import Scenario, simulate

ANCHORS = {"A": (-8.0, -5.0), "B": (8.0, -5.0), "C": (8.0, 12.0), "D": (-8.0, 12.0)}
TOPICS = {"/odom": Odometry, "/imu": Imu, "/ranges": Range, "/truth": Odometry}
PARAMETERS = """/**:
  ros__parameters:
    rate: {rate}
    landmarks: landmarks.csv
    ground_truth: truth
    sensors:
      wheels: {{kind: odometry, topic: odom}}
      imu: {{kind: imu, topic: imu}}
      uwb: {{kind: range, topic: ranges}}
"""
START = 1000  # s
RADIUS, TURN_RATE = 4.0, 0.2
BATCH = 100  # steps that the feeder sends before it waits for the node
PATIENCE = 60.0  # s
KBF = """import atexit, sys
from kbf_localization.cli import main
atexit.register(lambda: sys.stderr.write(open("/proc/self/status").read()))
main()"""


def place(seconds):
    yaw = TURN_RATE * (seconds - START)
    return RADIUS * math.sin(yaw), RADIUS * (1 - math.cos(yaw)), yaw


def drive(seconds, rate):
    """For each step, its time in nanoseconds and the bytes for each topic."""
    noise = random.Random(0).gauss
    wheels, imu, sighting, truth = messages = [kind() for kind in TOPICS.values()]
    wheels.child_frame_id = imu.header.frame_id = "base_link"
    for step in range(round(seconds * rate) + 1):
        nanoseconds = START * 10**9 + step * 10**9 // rate
        for message in messages:
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(nanoseconds, 10**9)
        x, y, yaw = place(nanoseconds / 1e9)
        wheels.twist.twist.linear.x = noise(RADIUS * TURN_RATE, 0.02)
        wheels.twist.twist.angular.z, imu.angular_velocity.z = noise(TURN_RATE, 0.02), noise(TURN_RATE, 0.005)
        sighting.header.frame_id = anchor = "ABCD"[step % 4]
        sighting.range = noise(math.dist((x, y), ANCHORS[anchor]), 0.05)
        pose = truth.pose.pose
        pose.position.x, pose.position.y = x, y
        pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        yield nanoseconds, zip(TOPICS, map(serialize_message, messages), strict=True)


def write_files(folder, rate):
    (folder / "landmarks.csv").write_text("id,x,y\n" + "".join(f"{k},{x},{y}\n" for k, (x, y) in ANCHORS.items()))
    (folder / "params.yaml").write_text(PARAMETERS.format(rate=rate))
    return folder / "params.yaml"


def through_a_node(folder, options):
    node = rclpy.create_node("feeder")
    outlets = {topic: node.create_publisher(kind, topic, 1000) for topic, kind in (TOPICS | {"/clock": Clock}).items()}
    heard = {Odometry: "odometry/filtered", TFMessage: "/tf", DiagnosticArray: "/diagnostics"}
    poses, *others = [RawSubscription(node, kind, topic, print) for kind, topic in heard.items()]
    arguments = ["--ros-args", "--params-file", write_files(folder, options.rate), "-p", "use_sim_time:=true"]
    process = subprocess.Popen([executable(options.node), *arguments], stderr=subprocess.DEVNULL)
    newest, clock = Odometry(), Clock()

    def wait_until(condition):
        nonlocal newest
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if time.monotonic() > deadline:
                sys.exit(f"{options.node} does not answer.")
            poses.wait(0.1)
            poses.drain(arrivals := [])
            newest = deserialize_message(arrivals[-1][2], Odometry) if arrivals else newest
            for inbox in others:
                inbox.drain([])

    print(f"| Simulated time, min | RSS of {options.node}, MB | Position error, m |\n|---|---|---|")
    try:
        wait_until(lambda: others[1].taken > 1 and all(each.get_subscription_count() for each in outlets.values()))
        for step, (nanoseconds, messages) in enumerate(drive(3600 * options.hours, options.rate)):
            for topic, data in messages:
                outlets[topic].publish(data)
            clock.clock.sec, clock.clock.nanosec = divmod(nanoseconds, 10**9)
            outlets["/clock"].publish(clock)
            minutes = step / options.rate / 60
            shown = minutes in (1, 10) or minutes % 60 == 0
            if step and (shown or step % BATCH == 0):
                wait_until(lambda: newest.header.stamp.sec >= clock.clock.sec)
            if step and shown:
                at, point = newest.header.stamp, newest.pose.pose.position
                error = math.dist((point.x, point.y), place(at.sec + at.nanosec / 1e9)[:2])
                print(f"| {minutes:.0f} | {megabytes(process):.1f} | {error:.3f} |", flush=True)
    finally:
        process.terminate()
        process.wait()


def peak(*arguments):
    """The resident memory of a `kbf` command, in MB."""
    status = subprocess.run([sys.executable, "-c", KBF, *arguments], check=True, capture_output=True, text=True).stderr
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def through_replay(folder, options):
    parameters, store = write_files(folder, options.rate), get_typestore(Stores.ROS2_JAZZY)
    print("| Bag, min | Bag, MB | Peak RSS of kbf replay, MB | With --no-report |\n|---|---|---|---|")
    for minutes in options.minutes, 10 * options.minutes:
        bag = folder / f"bag{minutes}"
        with Writer(bag, version=8, storage_plugin=StoragePlugin.MCAP) as writer:
            names = {topic: f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}" for topic, kind in TOPICS.items()}
            connections = {topic: writer.add_connection(topic, name, typestore=store) for topic, name in names.items()}
            for nanoseconds, messages in drive(60 * minutes, options.rate):
                for topic, data in messages:
                    writer.write(connections[topic], nanoseconds, data)
        command = ["replay", bag, "--params", parameters, "--out", folder / "out"]
        row = [minutes, sum(file.stat().st_size for file in bag.iterdir()) / 2**20]
        row += [peak(*command), peak(*command, "--no-report")]
        print("| {} | {:.0f} | {:.1f} | {:.1f} |".format(*row), flush=True)


def through_offline(folder):
    bag_writer.write_recording(simulate(Scenario(duration=3 * 3600.0, range_delay=0.1, delays_given=False), 1), folder)
    given = folder / bag_writer.BAG, "--params", folder / bag_writer.PARAMETERS
    print("| Command | Peak RSS, MB |\n|---|---|")
    for command, out in ("tune", "tuned.yaml"), ("replay --smooth", "smoothed"):
        print(f"| kbf {command} | {peak(*command.split(), *given, '--out', folder / out):.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", choices=("node", "replay", "offline"))
    parser.add_argument("--node", default="ekf_node")
    parser.add_argument("--hours", type=float, default=10.0, help="simulated time through the node")
    parser.add_argument("--minutes", type=int, default=20, help="length of the shorter bag")
    parser.add_argument("--rate", type=int, default=5, help="of each topic and of the output, in Hz")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.only in (None, "node"):
            keep_traffic_local()
            rclpy.init()
            through_a_node(Path(folder), options)
        if options.only in (None, "replay"):
            through_replay(Path(folder), options)
        if options.only == "offline":
            through_offline(Path(folder))


if __name__ == "__main__":
    main()
