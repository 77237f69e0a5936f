"""Plays a simulated drive to one process over DDS, and measures that process. Linux only, as it reads /proc."""

import os
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from rclpy.serialization import serialize_message
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from kbf_localization.io.messages.definitions import message_class
from kbf_localization.nodes.common.rclpy_private import LATCHED, RawSubscription
from kbf_localization.simulation.messages import messages, nanoseconds, topic_types

WARM_UP = 2.0  # s from the first output to the measurement
LISTEN_EVERY = 0.1  # s
STAMP = struct.Struct("=iI")  # every message here starts with one, after 4 bytes


class Cost(NamedTuple):
    cpu: float  # % of a core
    rate: float  # of the output, Hz
    latency: float  # 99th percentile, ms
    memory: float  # MB
    first_output: float  # s from starting the process


def family(pid):
    """A process and its descendants, since `ros2 run` is only the parent of the node."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [pid, *(each for children in lists for child in children.read_text().split() for each in family(child))]


def cpu_seconds(process):
    threads = (thread for pid in family(process.pid) for thread in Path(f"/proc/{pid}/task").glob("*/schedstat"))
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def megabytes(process):
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in family(process.pid))
    return sum(int(status.partition("VmRSS:")[2].split()[0]) for status in statuses) / 1024


def stamp_of(data):
    seconds, fraction = STAMP.unpack_from(data, 4)
    return seconds + fraction / 1e9


class Load:
    """A recording's sensor messages, and a `/clock` of `clock_rate` Hz, ready to be sent."""

    def __init__(self, recording, clock_rate):
        self.types = {topic: message_class(name) for topic, name in topic_types(recording).items()} | {"/clock": Clock}
        drive = messages(recording, lambda name: message_class(name)(), -recording.measurements[0].received)
        self.queue = [(due, topic, serialize_message(each)) for topic, due, each in drive if topic != "ground_truth"]
        for tick in range(int(self.queue[-1][0] * clock_rate)):
            due = tick / clock_rate
            self.queue.append((due, "/clock", serialize_message(Clock(clock=Time(seconds=due).to_msg()))))
        self.queue.sort()

    def play(self, publishers, started, sent):
        """Send in real time, and yield now and then. `sent` gets each sensor message's time of sending and stamp."""
        listened = 0.0
        for due, topic, data in self.queue:
            time.sleep(max(started + due - time.time(), 0))
            stamp = started + stamp_of(data)
            if topic != "/clock":
                sent.append((time.time(), stamp))
            publishers[topic].publish(data[:4] + STAMP.pack(*divmod(nanoseconds(stamp), 10**9)) + data[12:])
            if due > listened + LISTEN_EVERY:
                listened = due
                yield


def latency(sent, outputs):
    """p99 in ms, from sending an input to receiving the next output that is stamped no earlier than it."""
    times, stamps = np.transpose(sent)
    received = np.array([at for at, _, _ in outputs])
    reached = [stamp_of(data) for _, _, data in outputs]
    answers = np.maximum(np.searchsorted(received, times), np.searchsorted(reached, stamps - 1e-6))
    answered = answers < len(outputs)
    return 1e3 * np.percentile(received[answers[answered]] - times[answered], 99) if answered.any() else np.nan


def measure(command, load, seconds):
    """Every output that is on by default has a subscriber."""
    node = rclpy.create_node("load")
    publishers = {topic: node.create_publisher(kind, topic, 100) for topic, kind in load.types.items()}
    mount = TransformStamped(header=Header(frame_id="base_link"), child_frame_id="imu_link")
    node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=[mount]))
    heard = {Odometry: "odometry/filtered", TFMessage: "/tf", DiagnosticArray: "/diagnostics"}
    poses, *others = [RawSubscription(node, kind, topic, print) for kind, topic in heard.items()]
    started, sent, outputs, opened = time.time(), [], [], None
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
    try:
        for _ in load.play(publishers, started, sent):
            poses.drain(outputs)
            for inbox in others:
                inbox.drain([])
            if process.poll() is not None:
                break
            if opened is None and outputs and time.time() > outputs[0][0] + WARM_UP:
                first_output, opened, spent = outputs[0][0] - started, time.time(), cpu_seconds(process)
                del sent[:], outputs[:-1]
            if opened and (elapsed := time.time() - opened) > seconds:
                cpu, rate = 100 * (cpu_seconds(process) - spent) / elapsed, 0.0
                if len(outputs) > 1:
                    rate = (len(outputs) - 1) / (outputs[-1][0] - outputs[0][0])
                return Cost(cpu, rate, latency(sent, outputs), megabytes(process), first_output)
        sys.exit(f"`{' '.join(command)}` ended, or sent no odometry/filtered in time. Run it by hand to see why.")
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGTERM)
        process.wait()
        node.destroy_node()
