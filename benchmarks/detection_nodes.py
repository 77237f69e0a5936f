"""CPU of `tracker_node` and `targets_node` over DDS, beside an rclpy node that only receives the same messages."""

import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

import click
import numpy as np
import rclpy
from geometry_msgs.msg import Point, PointStamped, Pose, PoseArray

from benchmarks.node_load import WARM_UP, cpu_seconds, megabytes
from benchmarks.ros import executable, keep_traffic_local
from benchmarks.scenes import crowd
from benchmarks.timing import print_header, print_row

LONGEST_START = 30.0  # s
PIXEL = 0.02  # m
IDLE = """import rclpy, geometry_msgs.msg as types
rclpy.init()
node = rclpy.create_node("idle")
node.create_subscription(types.{}, "detections", lambda _: None, rclpy.qos.qos_profile_sensor_data)
rclpy.spin(node)"""


def walkers(count: int) -> Iterator[PoseArray]:
    for boxes in crowd(count):
        yield PoseArray(poses=[Pose(position=Point(x=x, y=y)) for x, y in (PIXEL * boxes[:, :2]).tolist()])


def sightings(count: int) -> Iterator[PointStamped]:
    random = np.random.default_rng(0)
    centres = random.uniform(0, 100, (count, 2))
    while True:
        x, y = random.normal(random.choice(centres), 0.5).tolist()
        yield PointStamped(point=Point(x=x, y=y))


# The node, its output, what it is sent, of how many objects, and how many messages a second.
CASES = (
    ("tracker_node", "tracks", walkers, 10, 25),
    ("tracker_node", "tracks", walkers, 200, 25),
    ("targets_node", "targets", sightings, 2, 20),
    ("targets_node", "targets", sightings, 10, 200),
)


def measure(command: list[str], output: str | None, messages: Iterator[Any], rate: int, seconds: float) -> list[float]:
    """CPU in % of a core, and MB. The time starts once the process listens and its `output` is not empty."""
    node, heard = rclpy.create_node("load"), []
    publisher = node.create_publisher(type(next(messages)), "detections", 100)
    node.create_subscription(PoseArray, output or "unused", lambda each: heard.extend(each.poses), 1)

    def send(duration: float) -> float:
        started = time.monotonic()
        for number in range(round(duration * rate)):
            message = next(messages)
            message.header.frame_id, message.header.stamp = "map", node.get_clock().now().to_msg()
            publisher.publish(message)
            time.sleep(max(started + (number + 1) / rate - time.monotonic(), 0))
        return time.monotonic() - started

    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    try:
        waited = 0.0
        while not (heard if output else publisher.get_subscription_count()):
            waited += send(0.2)
            rclpy.spin_once(node, timeout_sec=0)
            if waited > LONGEST_START or process.poll() is not None:
                raise click.ClickException(f"{command[0]} ended, or gave no result. Run it by hand to see why.")
        send(WARM_UP)
        spent = cpu_seconds(process)
        elapsed = send(seconds)
        return [100 * (cpu_seconds(process) - spent) / elapsed, megabytes(process)]
    finally:
        process.terminate()
        process.wait()
        node.destroy_node()


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(["tracker_node", "targets_node"]))
@click.option("--seconds", default=4.0, show_default=True, help="Length of each measurement.")
def main(names: tuple[str, ...], seconds: float) -> None:
    keep_traffic_local()
    rclpy.init()
    print_header("Node", "Input", "CPU, %", "Idle, %", "Ratio", "RSS, MB")
    for name, output, source, count, rate in CASES:
        if not names or name in names:
            idle = [sys.executable, "-c", IDLE.format(type(next(source(count))).__name__)]
            baseline, _ = measure(idle, None, source(count), rate, seconds)
            cpu, memory = measure([executable(name)], output, source(count), rate, seconds)
            print_row(f"`{name}`", f"{count} objects at {rate} Hz", cpu, baseline, cpu / baseline, f"{memory:.0f}")


if __name__ == "__main__":
    main()
