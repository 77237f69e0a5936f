"""Headless Gazebo under a test's control."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from nav_msgs.msg import Odometry
from ros_probe import seconds
from sensor_msgs.msg import Range

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
WORLD = ROOT / "worlds/hall.sdf"
PREFIX = os.environ.get("GAZEBO_PREFIX")  # of a conda environment with Gazebo, its bindings and an rclpy of its own
PYTHON = f"{PREFIX}/bin/python" if PREFIX else sys.executable
WHEELS_STARTED = "_ROS_WHEELS_BOOTSTRAP_COMPLETE"
LEAD = 0.5  # s that Gazebo may run ahead of the ranges heard here, so that a loaded machine only slows the drive


class Hall(ExitStack):
    def __init__(self, probe):
        super().__init__()
        self.probe = probe
        self.truths = probe.listen(Odometry, "/ground_truth")
        self.ranges = probe.listen(Range, "/ranges")

    def start(self):
        # Gazebo embeds Python, which the rclpy wheels would try to start again.
        self._spawn("gazebo", "env", f"{WHEELS_STARTED}=1", "gz", "sim", "-s", "--seed", "1", WORLD)
        self._spawn("relay", PYTHON, HERE / "relay.py", ROOT / "config/gazebo_bridge.yaml")
        self._remote = self._spawn("remote", PYTHON, HERE / "remote.py", stdout=subprocess.PIPE)
        for name in ("gazebo_ranges", "gazebo_driver"):
            self.probe.start(name, "-p", f"world:={WORLD}")
        self.probe.until(lambda: self.probe.node.count_subscribers("/cmd_vel"))
        self.probe.until(lambda: self.probe.node.count_publishers("/cmd_vel"))
        self.probe.until(lambda: self.probe.node.count_publishers("/ranges"))

    @property
    def now(self):
        return seconds(self.ranges[-1]) if self.ranges else 0.0

    def run_until(self, end):
        while (start := self.now) < end:
            whole, nanoseconds = divmod(round((start + LEAD) * 1e9), 10**9)
            self._call("control", "WorldControl", f"run_to_sim_time: {{sec: {whole}, nsec: {nanoseconds}}}")
            self.probe.until(lambda start=start: self.now > start + LEAD / 2)

    def teleport(self, x, y, orientation):
        self._call("set_pose", "Pose", f'name: "robot", position: {{x: {x}, y: {y}}}, orientation: {{{orientation}}}')

    def reset(self):
        before = self.now
        self._call("control", "WorldControl", "reset: {all: true}")
        self.probe.until(lambda: self.now < before)

    def _call(self, service, kind, request):
        def done():
            print(f"/world/hall/{service} gz.msgs.{kind} {request}", file=self._remote.stdin, flush=True)
            return self._remote.stdout.readline() == "True\n"

        self.probe.until(done)

    def _spawn(self, name, *command, stdout=None):
        log = self.enter_context((self.probe.folder / f"{name}.log").open("w"))
        streams = {"stdin": subprocess.PIPE, "stdout": stdout or log, "stderr": log}
        process = self.enter_context(
            subprocess.Popen(command, env=_environment(), text=True, start_new_session=True, **streams)
        )
        self.callback(_end_group, process)
        return process


def _environment():
    values = os.environ | {"GZ_IP": "127.0.0.1", "GZ_PARTITION": f"kbf_test_{os.getpid()}"}
    unwanted = {"GZ_RELAY"}
    if PREFIX:  # this environment's libraries would hide that one's
        values["PATH"] = f"{PREFIX}/bin:{values['PATH']}"
        unwanted |= {WHEELS_STARTED, "LD_LIBRARY_PATH", "PYTHONPATH", "AMENT_PREFIX_PATH"}
        unwanted |= {"RMW_IMPLEMENTATION", *(name for name in values if name.startswith("GZ_") and "PATH" in name)}
    return {name: value for name, value in values.items() if name not in unwanted}


def _end_group(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
