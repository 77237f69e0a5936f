"""Subscriptions that are emptied once a tick, as raw bytes. All that reaches below rclpy's surface is here.

rclpy's executor spends more on one message than the filter does on a hundred, so it is left the rare work
(services, parameters) and never sees these subscriptions.
"""

import time
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

Feed = Callable[[bytes, float], None]
Arrival = tuple[float, Feed, bytes]  # when the middleware received it, on the wall clock; who wants it; the message

STREAM = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)  # matches any publisher
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
ALL_LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)

NO_CALLBACK: Any = id  # rclpy inspects a callback, and a lambda has no signature once Cython 3.0 has compiled it

by_time = itemgetter(0)


class _Unattended(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class RawSubscription:
    """One topic's queue. `taken` counts its messages, and `lost` those that were sent but never taken."""

    def __init__(self, node: Node, message_type: type, topic: str, feed: Feed, qos: QoSProfile = STREAM) -> None:
        self.taken = self.lost = 0
        self._node, self._type, self._feed, self._depth = node, message_type, feed, qos.depth
        self._sequence: int | None = None
        self._subscription = node.create_subscription(
            message_type,
            topic,
            NO_CALLBACK,
            qos,
            raw=True,
            callback_group=_Unattended(),
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
        )
        self._take = self._subscription.handle.take_message
        self._wait_set: Any = None

    def drain(self, arrivals: list[Arrival]) -> None:
        """Append what has queued up, but no more than one queue's worth, so that a flood cannot hold up the tick."""
        before = len(arrivals)
        for _ in range(self._depth):
            taken = self._take(self._type, True)
            if taken is None:
                break
            data, info = taken
            arrivals.append((info["received_timestamp"] * 1e-9 or time.time(), self._feed, data))
        if count := len(arrivals) - before:
            self._count(count, info["publication_sequence_number"])

    def deliver(self) -> None:
        """Feed what has queued up at once, for a topic whose order among the others does not matter."""
        arrivals: list[Arrival] = []
        self.drain(arrivals)
        for received, feed, data in arrivals:
            feed(data, received)

    def wait(self, timeout: float) -> None:
        """Return as soon as there is a message."""
        if self._wait_set is None:
            self._wait_set = rclpy_implementation.WaitSet(1, 0, 0, 0, 0, 0, self._node.context.handle)
        self._wait_set.clear_entities()
        self._wait_set.add_subscription(self._subscription.handle)
        self._wait_set.wait(int(timeout * 1e9))

    def close(self) -> None:
        self._wait_set = None
        self._node.destroy_subscription(self._subscription)

    def _count(self, count: int, sequence: int | None) -> None:
        self.taken += count
        if sequence is not None and self._sequence is not None:
            missing = sequence - self._sequence - count
            if missing > 0 and self._subscription.get_publisher_count() == 1:  # each publisher numbers its own
                self.lost += missing
        self._sequence = sequence


def as_objects(message_type: type, receive: Callable[[Any], None], refuse: Callable[[str], None]) -> Feed:
    """A feed for a reader that wants rclpy's own messages."""

    def feed(data: bytes, received: float) -> None:
        try:
            message = deserialize_message(data, message_type)
        except (RuntimeError, ValueError, MemoryError):
            refuse(f"Dropped a message that is no {message_type.__name__}. Check that its publisher uses that type.")
        else:
            receive(message)

    return feed


def publisher_counter(node: Node, topic: str) -> Callable[[], int]:
    """rclpy's own method ignores remapping, and spends longer on checking the name than on counting."""
    return partial(node.handle.get_count_publishers, node.resolve_topic_name(topic))


def published_types(node: Node, topic: str) -> list[str]:
    """This query does remap, like a subscription, so a resolved name would be remapped twice."""
    return sorted({publisher.topic_type for publisher in node.get_publishers_info_by_topic(topic)})


def raw_sender(publisher: Any) -> tuple[Callable[[bytes], None], Callable[[], int]]:
    """Functions that publish serialised bytes and count the subscribers."""
    return publisher.handle.publish_raw, publisher.handle.get_subscription_count


def refuse_invalid_transitions(node: Any) -> None:
    """A lifecycle node's own handler raises on an id that the state does not allow, which would end all services."""
    service, machine = node._service_change_state, node._state_machine
    change_state = service.callback

    def change_state_if_valid(request: Any, response: Any) -> Any:
        wanted = request.transition.label or request.transition.id
        allowed = {number: label for number, label, *_ in machine.available_transitions}
        if wanted in (*allowed, *allowed.values()):
            return change_state(request, response)
        state, choices = machine.current_state[1], ", ".join(allowed.values()) or "none"
        node.get_logger().warning(f"Transition {wanted!r} was refused: the node is {state}, which allows {choices}.")
        response.success = False
        return response

    service.callback = change_state_if_valid
