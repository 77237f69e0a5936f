"""Makes a node's publishers, and keeps them off the topics that it reads."""

from collections.abc import Iterable

from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile


class Outlets:
    """A node that heard itself would fuse its own estimate, or fail on another type. Names are unresolved."""

    def __init__(self, node: Node, inputs: Iterable[str]) -> None:
        self._node = node
        self._inputs = set(map(node.resolve_topic_name, inputs))
        self._publishers: list[Publisher] = []

    def open(self, message_type: type, topic: str, qos: QoSProfile | int) -> Publisher:
        """On `topic`, unless that is an input: then `pose` becomes `~/pose`, and `~/status` becomes `~/status_out`."""
        resolve, free = self._node.resolve_topic_name, topic
        while resolve(free) in self._inputs:
            free = f"{free}_out" if free.startswith("~") else f"~/{free.lstrip('/')}"
        if free != topic:
            message = f"{resolve(topic)} is an input, so the output `{topic}` is published on {resolve(free)}."
            self._node.get_logger().warning(message)
        self._publishers.append(self._node.create_publisher(message_type, free, qos))
        return self._publishers[-1]

    def close(self) -> None:
        for publisher in self._publishers:
            self._node.destroy_publisher(publisher)
