"""`sim_node`: plays a simulated drive in real time, from when its first subscriber comes."""

import sys
import time
from collections.abc import Iterator
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from kbf_localization.errors import InputError
from kbf_localization.io.messages.definitions import message_class
from kbf_localization.simulation import SCENARIOS, simulate
from kbf_localization.simulation.messages import messages, topic_types

HEAD_START = 0.5  # s for the subscriber's other topics to connect


class SimulatorNode(Node):
    def __init__(self) -> None:
        super().__init__("sim_node")
        scenario, seed = self._given("scenario", "hall"), self._given("seed", 0)
        if scenario not in SCENARIOS:
            raise InputError(f"scenario: {scenario!r} is not one of {', '.join(SCENARIOS)}.")
        if not isinstance(seed, int) or seed < 0:
            raise InputError(f"seed: {seed!r} is not a whole number from 0 up.")
        self._recording = simulate(SCENARIOS[scenario], seed)
        self._outlets = {
            topic: self.create_publisher(message_class(name), topic, 100)
            for topic, name in topic_types(self._recording).items()
        }
        self._services_only = SingleThreadedExecutor()
        self._services_only.add_node(self)
        self._play = self._steps()

    def start(self) -> None:
        self.get_logger().info(f"The drive begins when one of {', '.join(self._outlets)} has a subscriber.")

    def step(self) -> None:
        pause = next(self._play)
        if pause > 0.005:
            self._services_only.spin_once(timeout_sec=min(pause, 0.1))
        else:
            time.sleep(pause)

    def stop(self) -> None:
        self._services_only.shutdown()
        self.destroy_node()

    def _given(self, name: str, default: Any) -> Any:
        return self.declare_parameter(name, default, ParameterDescriptor(read_only=True, dynamic_typing=True)).value

    def _steps(self) -> Iterator[float]:
        """Publishes, and yields how long there is to wait."""
        while not any(outlet.get_subscription_count() for outlet in self._outlets.values()):
            yield 0.1
        shift = time.time() + HEAD_START - self._recording.measurements[0].received
        for topic, due, message in messages(self._recording, lambda name: message_class(name)(), shift):
            while (pause := due - time.time()) > 0:
                yield pause
            self._outlets[topic].publish(message)
            yield 0.0
        self.get_logger().info("The drive is over.")
        sys.exit(0)
