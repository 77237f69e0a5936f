"""What other nodes broadcast for the frames that this one might, found without decoding the rest of `/tf`."""

import math
from collections import deque
from typing import NamedTuple

from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from kbf_localization.core.poses import Pose
from kbf_localization.io.messages.definitions import from_class
from kbf_localization.io.tf.static_tree import transform_reader
from kbf_localization.nodes.common.rclpy_private import RawSubscription, publisher_counter

TOPIC = "/tf"


class Link(NamedTuple):
    """parent_T_child, in the same order as the pipeline's `OdometryPose`."""

    stamp: float
    parent: str
    child: str
    pose: Pose

    @property
    def is_rigid(self) -> bool:
        return math.isfinite(sum(self.pose)) and abs(math.hypot(*self.pose[3:]) - 1) < 1e-2


class TfWatch:
    """`links` has the newest foreign transform to each watched child frame.

    It subscribes only while someone else publishes on `/tf`, and after `rest` only once their number changes.
    """

    def __init__(self, node: Node) -> None:
        self.links: dict[str, Link] = {}
        self.own: deque[bytes] = deque(maxlen=200)  # this node's messages come back like any other
        self._node = node
        self._reader = transform_reader("tf2_msgs/msg/TFMessage", from_class(TFMessage), stamped=True)
        self._children: dict[str, bytes] = {}
        self._inbox: RawSubscription | None = None
        self._count_publishers, self._publishers = publisher_counter(node, TOPIC), 1

    def watch(self, *children: str) -> None:
        self._children = {child: child.encode() + b"\0" for child in children}

    def discover(self) -> bool:
        """Follow the graph. Returns whether a publisher has come or gone."""
        publishers = max(self._count_publishers(), 1)
        if publishers == self._publishers:
            return False
        self._publishers = publishers
        if publishers == 1:
            self.rest()
        elif self._inbox is None:
            self._inbox = RawSubscription(self._node, TFMessage, TOPIC, self._read)
        return True

    def update(self, expecting: bool = False) -> bool:
        """Read what has come, after a look at the graph if `expecting` a newcomer. Returns whether a child is new."""
        known = len(self.links)
        if expecting and self._publishers == 1:
            self.discover()
        if self._inbox is not None:
            self._inbox.deliver()
        return len(self.links) > known

    def rest(self) -> None:
        if self._inbox is not None:
            self._inbox.close()
            self._inbox = None

    def _read(self, data: bytes, received: float) -> None:
        if not any(name in data for name in self._children.values()) or data in self.own:
            return
        self._reader.read(data)
        for parent, child, *pose, seconds, nanoseconds in self._reader.items():
            link = Link(seconds + nanoseconds / 1e9, parent.lstrip("/"), child.lstrip("/"), pose)
            if link.child in self._children and link.is_rigid:
                self.links[link.child] = link
