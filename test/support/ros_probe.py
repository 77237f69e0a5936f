"""The test's side of ROS: starts nodes as processes, talks to them, and waits on conditions."""

import signal
import subprocess
import time

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile
from rclpy.time import Time

from benchmarks.ros import executable

TIMEOUT = 30.0
DEEP = QoSProfile(depth=5000)


def seconds(message):
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def stamp(at):
    return Time(nanoseconds=round(at * 1e9)).to_msg()


class Probe:
    def __init__(self, folder):
        self.folder = folder
        self.context = rclpy.Context()
        rclpy.init(args=[], context=self.context)
        self.node = rclpy.create_node("probe", context=self.context, start_parameter_services=False)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.processes = []
        self.reports = self.listen(DiagnosticArray, "/diagnostics")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        """Every node that still runs must stop cleanly."""
        try:
            codes = [self.stop(process) for process in list(self.processes)]
        finally:
            self.executor.shutdown()
            self.node.destroy_node()
            self.context.shutdown()
        assert not any(codes), self.log
        assert "Traceback" not in self.log

    @property
    def log(self):
        return "".join(path.read_text() for path in sorted(self.folder.glob("*.log")))

    def start(self, name, *arguments):
        with (self.folder / f"{name}.log").open("a") as log:
            process = subprocess.Popen([executable(name), "--ros-args", *map(str, arguments)], stdout=log, stderr=log)
        self.processes.append(process)
        return process

    def stop(self, process, signals=(signal.SIGINT,)):
        """Its exit code."""
        self.processes.remove(process)
        for number in signals:
            process.send_signal(number)
        try:
            return process.wait(TIMEOUT)
        finally:
            process.kill()

    def listen(self, kind, topic, qos=DEEP):
        """A list that fills while the probe waits."""
        heard = []
        self.node.create_subscription(kind, topic, lambda message: heard.append(message), qos)
        return heard

    def publisher(self, kind, topic, qos=DEEP):
        """A publisher that has found its subscriber."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.until(publisher.get_subscription_count)
        return publisher

    def call(self, kind, name, **request):
        client = self.node.create_client(kind, name)
        self.until(client.service_is_ready)
        future = client.call_async(kind.Request(**request))
        return self.until(future.result)

    def until(self, condition):
        """The condition's first true value."""
        deadline = time.monotonic() + TIMEOUT
        while not (value := condition()):
            assert time.monotonic() < deadline, f"timed out\n{self.log}"
            assert all(process.poll() is None for process in self.processes), f"a node has exited\n{self.log}"
            self.executor.spin_once(timeout_sec=0.02)
        return value

    def report(self, source):
        """The newest diagnostics of a sensor or other source: its values, with its `level` and `message`."""
        for status in self.reports[-1].status if self.reports else ():
            if status.name.endswith(f": {source}"):
                values = {pair.key: pair.value for pair in status.values}
                return values | {"level": status.level[0], "message": status.message}
        return {}

    def finding(self, source, code):
        """Waits for a finding, and returns its source's message."""
        self.until(lambda: code in self.report(source).get("findings", "").split())
        return self.report(source)["message"]
