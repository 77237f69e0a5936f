"""The heartbeat by which Nav2's lifecycle manager knows that a node lives."""

from collections.abc import Iterator
from contextlib import contextmanager

from rclpy.executors import Executor
from rclpy.node import Node

TOPIC = "bond"  # the topic, the period and the node's name as the id are what the manager expects
HEARTBEAT_PERIOD = 0.1  # s
NO_BONDPY = (
    "bondpy is not installed, so there is no bond. Install it, or give Nav2's lifecycle manager `bond_timeout: 0.0`."
)


@contextmanager
def bonded(node: Node, executor: Executor) -> Iterator[None]:
    try:
        from bondpy.bondpy import Bond
    except ImportError:
        node.get_logger().warning(NO_BONDPY)
        yield
        return
    # A hidden node of its own, since bondpy declares a parameter and leaves its dead subscription on the node.
    name, namespace = node.get_name(), node.get_namespace()
    holder = Node(f"_{name}_bond", namespace=namespace, use_global_arguments=False, start_parameter_services=False)
    bond = Bond(holder, node.resolve_topic_name(TOPIC), name)
    bond.heartbeat_period = HEARTBEAT_PERIOD
    bond.start()
    executor.add_node(holder)
    try:
        yield
    finally:
        executor.remove_node(holder)
        bond.shutdown()
        holder.destroy_node()
