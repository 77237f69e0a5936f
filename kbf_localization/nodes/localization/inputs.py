"""Subscribes to the pipeline's topics, and says which are silent or overflowing."""

import difflib
import time
from dataclasses import dataclass

from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.errors import InputError
from kbf_localization.io.messages.definitions import from_class, message_class
from kbf_localization.io.tf.static_tree import STATIC_TOPIC
from kbf_localization.nodes.common.rclpy_private import ALL_LATCHED, Arrival, RawSubscription, published_types
from kbf_localization.records.diagnostics import Diagnostics
from kbf_localization.runtime.pipeline import Pipeline

PATIENCE = 2.0  # s of silence before a topic is named
LOSS_SHOWN = 5.0  # s for which lost messages stay a finding
LOST = "lost in transport"
NO_DATA = "no_data"


@dataclass
class _Topic:
    name: str  # as the settings spell it
    resolved: str
    sources: list[str]
    type_is_given: bool
    type_name: str | None = None
    inbox: RawSubscription | None = None
    fault: str | None = None
    lost: int = 0
    lost_at: float = -LOSS_SHOWN

    @property
    def heard(self) -> bool:
        return self.inbox is not None and self.inbox.taken > 0


class Inputs:
    """A topic starts with its configured or default type. One that was not configured follows the publisher's."""

    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        self._node, self._pipeline = node, pipeline
        self._started = time.monotonic()
        self._topics = [self._topic(name) for name in pipeline.topics]
        self._inboxes: list[RawSubscription] = []
        feed = pipeline.connect(STATIC_TOPIC, "tf2_msgs/msg/TFMessage", from_class(TFMessage))
        self._static = RawSubscription(node, TFMessage, STATIC_TOPIC, feed, ALL_LATCHED)
        for topic in self._topics:
            try:
                if type_name := pipeline.topics[topic.name]:
                    self._subscribe(topic, type_name)
            except InputError as error:
                if topic.type_is_given:
                    raise
                topic.fault = str(error)  # the field mapping may be meant for the type that the graph will show

    def drain(self, arrivals: list[Arrival]) -> None:
        self._static.deliver()  # mounts hold at all times, so they need no clock
        for inbox in self._inboxes:
            inbox.drain(arrivals)

    def discover(self) -> None:
        for topic in self._topics:
            if topic.heard or topic.type_is_given:
                continue
            offered = published_types(self._node, topic.name)
            if offered and topic.type_name not in offered:
                try:
                    self._subscribe(topic, offered[0])
                except InputError as error:
                    topic.fault = str(error)

    def report(self, diagnostics: Diagnostics) -> None:
        """Add what only the transport knows."""
        now = time.monotonic()
        for topic in self._topics:
            if topic.inbox and topic.inbox.lost > topic.lost:
                topic.lost, topic.lost_at = topic.inbox.lost, now
            for sensor in diagnostics.sensors:
                if topic.lost and sensor.name in topic.sources:
                    sensor.dropped = sensor.dropped | {LOST: topic.lost}
            if not topic.heard:  # the graph can say more than the Localizer
                diagnostics.findings = [
                    each for each in diagnostics.findings if each.code != NO_DATA or each.source not in topic.sources
                ]
            if not topic.heard and now - self._started > PATIENCE:
                why = self._why_silent(topic)
                name = "no_data.truth" if topic.sources == ["ground_truth"] else "no_data.waiting"
                diagnostics.findings += [diagnose(name, each, why=why) for each in topic.sources]
            elif now - topic.lost_at < LOSS_SHOWN:
                diagnostics.findings += [
                    diagnose("messages_lost", each, count=topic.lost, topic=topic.resolved) for each in topic.sources
                ]

    def close(self) -> None:
        for inbox in [self._static, *self._inboxes]:
            inbox.close()

    def _topic(self, name: str) -> _Topic:
        sensors = [sensor for sensor in self._pipeline.settings.sensors if sensor.topic == name]
        sources = [sensor.name for sensor in sensors] or ["ground_truth"]
        try:
            resolved = self._node.resolve_topic_name(name)
        except (RuntimeError, InvalidTopicNameException):
            raise InputError(f"{sources[0]}: {name!r} is no topic name. Use letters, digits, _ and /.") from None
        return _Topic(name, resolved, sources, any(sensor.type for sensor in sensors))

    def _subscribe(self, topic: _Topic, type_name: str) -> None:
        if topic.inbox:
            self._inboxes.remove(topic.inbox)
            topic.inbox.close()
        topic.type_name, topic.inbox, topic.fault = type_name, None, None
        message_type = message_class(type_name)
        feed = self._pipeline.connect(topic.name, type_name, from_class(message_type))
        topic.inbox = RawSubscription(self._node, message_type, topic.name, feed)
        self._inboxes.append(topic.inbox)

    def _why_silent(self, topic: _Topic) -> str:
        waiting, offered = f"Waiting for {topic.resolved}", published_types(self._node, topic.name)
        if offered and topic.fault:
            return f"{waiting}: {topic.fault}"
        if offered and topic.type_name not in offered:
            return f"{waiting} as {topic.type_name}, but it is published as {offered[0]}. Correct the sensor's `type`."
        if offered:
            return f"{waiting}: it has a publisher, but nothing has arrived. Check its driver."
        taken = {other.resolved for other in self._topics} | {each.topic_name for each in self._node.publishers}
        graph = {name: types for name, types in self._node.get_topic_names_and_types() if name not in taken}
        same_type = [name for name, types in graph.items() if topic.type_name in types]
        similar = list(dict.fromkeys(difflib.get_close_matches(topic.resolved, graph) + same_type))[:5]
        hint = f"Similar topics: {', '.join(similar)}." if similar else "There is no similar topic."
        return f"{waiting}: nothing publishes it. {hint} Check `topic` and the namespace."
