"""What the nodes cost beside the idle baseline and a peer, at two loads: `python -m benchmarks.node_cpu`.

The idle baseline is an rclpy node on the default executor that does nothing with its input and publishes two
fresh Odometry messages a tick. It and the peer get the plain load, so what a variant adds counts against the node.
"""

import argparse
import shlex
import shutil
import sys
import tempfile
from os import environ, pathsep
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rclpy
import yaml
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Imu

from benchmarks.node_load import WARM_UP, Cost, Load, measure
from benchmarks.ros import executable, keep_traffic_local
from benchmarks.timing import print_header
from kbf_localization.io.files.robot_files import PARAMETERS, write_robot_files
from kbf_localization.simulation import Scenario, simulate

LOADS = {"light": (100, 50, 50), "heavy": (1000, 200, 100)}  # IMU, odometry, output in Hz
LONGEST_START = 8.0  # s
IDLE, PEER = "idle baseline", "peer"


class Variant(NamedTuple):
    title: str
    node: str = "ekf_node"
    motion: str = "planar"
    ranges: float = 0.0  # a second
    clock: float = 0.0  # Hz


VARIANTS = {
    "plain": Variant("`ekf_node`"),
    "ranges": Variant("with 20 ranges a second", ranges=20.0),
    "clock": Variant("with a 1 kHz `/clock`", clock=1000.0),
    "spatial": Variant("with `motion: spatial`", motion="spatial"),
    "ukf": Variant("`ukf_node`", node="ukf_node"),
}


def idle_baseline(rate):
    node = rclpy.create_node("idle")
    node.create_subscription(Imu, "imu", lambda _: None, qos_profile_sensor_data)
    node.create_subscription(Odometry, "odom", lambda _: None, qos_profile_sensor_data)
    publishers = [node.create_publisher(Odometry, topic, 10) for topic in ("odometry/filtered", "odometry/local")]
    node.create_timer(1 / rate, lambda: [publisher.publish(Odometry()) for publisher in publishers])
    rclpy.spin(node)


def installed_peer():
    prefixes = filter(None, environ.get("AMENT_PREFIX_PATH", "").split(pathsep))
    found = shutil.which("ekf_node", path=pathsep.join(f"{prefix}/lib/robot_localization" for prefix in prefixes))
    return found and f"{shlex.quote(found)} --ros-args --params-file {{params}}"


def peer_command(template, rate, folder):
    """`{params}` becomes a robot_localization file that fuses the wheels' twist and the gyro, and `{rate}` the rate."""
    parameters = {"frequency": float(rate), "two_d_mode": True, "publish_tf": True, "print_diagnostics": True}
    for name, topic, fused in ("odom0", "odom", (6, 7, 11)), ("imu0", "imu", (11,)):
        config = [index in fused for index in range(15)]
        parameters |= {name: topic, f"{name}_config": config, f"{name}_queue_size": 100}
    path = folder / "peer.yaml"
    path.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
    return [word.replace("{params}", str(path)).replace("{rate}", str(rate)) for word in shlex.split(template)]


def prepare(variant, rates, seconds, folder):
    """The node's command and its load."""
    imu, odometry, rate = rates
    duration = LONGEST_START + WARM_UP + seconds
    scenario = Scenario(duration=duration, imu_rate=imu, odometry_rate=odometry, range_rate=variant.ranges)
    recording = simulate(scenario, 0).with_settings(rate=float(rate), ground_truth=None, motion=variant.motion)
    folder = Path(tempfile.mkdtemp(dir=folder))
    write_robot_files(recording, folder)
    command = [executable(variant.node), "--ros-args", "--params-file", str(folder / PARAMETERS)]
    return [*command, "-p", f"use_sim_time:={bool(variant.clock)}"], Load(recording, variant.clock)


def compare(rates, options, folder):
    _, plain = prepare(VARIANTS["plain"], rates, options.seconds, folder)
    runs = {IDLE: ([sys.executable, "-m", "benchmarks.node_cpu", "--idle", str(rates[2])], plain)}
    if options.peer:
        runs[PEER] = peer_command(options.peer, rates[2], folder), plain
    for variant in map(VARIANTS.get, options.variants):
        runs[variant.title] = prepare(variant, rates, options.seconds, folder)
    rounds = [{title: measure(*run, options.seconds) for title, run in runs.items()} for _ in range(options.rounds)]
    for title in runs:
        cost = Cost(*np.median([costs[title] for costs in rounds], axis=0))
        rivals = [rival for rival in (IDLE, PEER) if rival in runs]
        ratios = (np.median([costs[title].cpu / costs[rival].cpu for costs in rounds]) for rival in rivals)
        latency = "" if title == IDLE else f"{cost.latency:.1f}"  # its output answers no input
        cpu = " | ".join(f"{each:.2f}" for each in (cost.cpu, *ratios))
        figures = f"{cpu} | {cost.rate:.1f} | {latency} | {cost.memory:.0f}"
        print("| {} + {} → {} |".format(*rates), f"{title} | {figures} | {cost.first_output:.2f} |", flush=True)


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--loads", nargs="+", choices=LOADS, default=list(LOADS))
    parser.add_argument("--seconds", type=float, default=4.0, help="length of each measurement")
    parser.add_argument("--rounds", type=int, default=3, help="the median of so many is shown")
    parser.add_argument(
        "--peer",
        metavar="COMMAND",
        default=installed_peer(),
        help="starts a node that reads imu and odom and publishes odometry/filtered; {params} stands for a "
        "robot_localization file and {rate} for the output rate (default: robot_localization, if it is installed)",
    )
    parser.add_argument("--idle", type=float, metavar="RATE", help="be the idle baseline")
    return parser.parse_args()


def main():
    options = parse_options()
    if options.idle:
        rclpy.init()
        idle_baseline(options.idle)
        return
    keep_traffic_local()
    rclpy.init()
    print(f"Peer: `{options.peer}`\n" if options.peer else "No peer: robot_localization is not installed.\n")
    cpu = ["CPU, %", "Of idle", *(["Of peer"] if options.peer else [])]
    rest = ["Output, Hz", "p99 latency, ms", "RSS, MB", "First output, s"]
    print_header("IMU + odometry → output, Hz", "Node", *cpu, *rest)
    with tempfile.TemporaryDirectory() as folder:
        for name in options.loads:
            compare(LOADS[name], options, Path(folder))


if __name__ == "__main__":
    main()
