"""Sends map→odom and odom→base.

`local` is the frame of the estimate's smooth pose. Where another node sends odom→base, local_T_odom is whatever makes
the two agree at the stamp of that node's newest transform. Where this one does, local_T_odom is constant, except that
the base is held at odom's origin until the wheels are heard. Their driver will start there, and may take over.
"""

import math
import time
from collections import deque

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.serialization import serialize_message
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from transforms3d.quaternions import mat2quat

from kbf_localization.core.poses import IDENTITY, Pose, compose, interpolate, invert
from kbf_localization.io.tf import ownership as tf_ownership
from kbf_localization.nodes.common.cdr_writer import patch_transform
from kbf_localization.nodes.localization.outputs import Output
from kbf_localization.nodes.localization.tf_listener import TOPIC, Link, TfWatch
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.estimate import INITIALIZING, LOST, Estimate
from kbf_localization.runtime.pipeline import Pipeline

LISTEN_FIRST = 1.2  # s; long enough to hear a driver that broadcasts once a second
MATCHES = 20  # ticks on which /tf must equal the odometry message before that stands in for it
OTHER_CLOCK = 2.0  # s; a transform that is further from the trail than this counts as of now
FIRST_TRANSFORM = 8  # bytes before it in a TFMessage


class Broadcaster:
    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        self.sends_map = self.sends_odom = False
        self._node, self._pipeline, self._settings = node, pipeline, pipeline.settings
        self._channel = Output(node.create_publisher, TOPIC, TFMessage())
        self._watch = TfWatch(node)
        self._base = self._settings.base_frame  # the top of base_frame's static chain
        self._base_link_T_base: Pose | None = None  # None while they are one frame
        self._tree_version = -1
        self._parents: dict[str, str] = {}
        self._trail: deque[tuple[float, Pose]] = deque(maxlen=256)  # stamp, local_T_base
        self._links: deque[Link] = deque(maxlen=256)  # foreign odom_T_base, newer than the trail
        self.local_T_odom: Pose = IDENTITY
        self._map_T_odom: Pose | None = None
        self._following = False
        self._unheard_wheels = tf_ownership.awaited_wheels(self._settings)
        self._matches = 0
        self._rival: Link | None = None  # the newest foreign map_T_odom when a publisher last came or went
        self._changed_at = 0.0
        self._listening = self._settings.publish_tf == "auto"
        self._first: tuple[float, float] | None = None  # wall time and stamp of the first estimate
        self._layout: tuple | None = None
        self._middle = 0

    def discover(self) -> None:
        """Follow the graph and the static tree; called a few times a second."""
        if self._settings.publish_tf == "none":
            return
        if self._watch.discover():
            self._matches, self._changed_at = 0, time.monotonic()
            self._rival = self._watch.links.get(self._settings.odom_frame)
        self._attach()
        self._watch.update()
        self._forget_departed_rival()
        self._decide()

    def publish(self, estimate: Estimate) -> None:
        stamp = estimate.stamp
        if self._settings.publish_tf == "none":
            return
        if self._attach() | self._watch.update(expecting=bool(self._unheard_wheels)):
            self._decide()  # at once: until it gives way, the tree mixes two nodes' odom
        local_T_base: Pose = estimate.local_pose
        if self._base_link_T_base is not None:
            local_T_base = compose(local_T_base, self._base_link_T_base)
        if self._listening:
            self._first = self._first or (time.monotonic(), stamp)
            waited = min(time.monotonic() - self._first[0], abs(stamp - self._first[1]))
            self._listening = waited < LISTEN_FIRST and self._base not in self._watch.links
        if self._unheard_wheels:
            self._await_wheels(local_T_base)
        if self.sends_map:
            self._extend_trail(stamp, local_T_base)
            if not self.sends_odom:
                self._follow(stamp)
        if self.sends_map and estimate.status not in (INITIALIZING, LOST):
            map_T_local = compose(estimate.pose, invert(estimate.local_pose))
            self._map_T_odom = compose(map_T_local, self.local_T_odom)
        elif estimate.status == INITIALIZING:
            self._map_T_odom = None
        odom_T_base = compose(invert(self.local_T_odom), local_T_base) if self.sends_odom else None
        self._send(stamp, self._map_T_odom if self.sends_map else None, odom_T_base)

    def findings(self) -> list[Diagnostic]:
        return [] if self._listening else tf_ownership.findings(self._settings, self._base, self._parents)

    def close(self) -> None:
        self._watch.rest()
        self._node.destroy_publisher(self._channel.publisher)

    def _attach(self) -> bool:
        """Follow the static tree. Returns whether it has changed."""
        settings, tree = self._settings, self._pipeline.mounts
        if tree.version == self._tree_version:
            return False
        self._tree_version, self._base = tree.version, tf_ownership.body_root(settings, tree)
        matrix = tree.lookup(settings.base_frame, self._base)
        assert matrix is not None
        w, x, y, z = mat2quat(matrix[:3, :3])
        self._base_link_T_base = None if self._base == settings.base_frame else (*matrix[:3, 3], x, y, z, w)
        self._trail.clear()
        self._watch.watch(self._base, settings.odom_frame)
        return True

    def _await_wheels(self, local_T_base: Pose) -> None:
        for sensor in self._unheard_wheels:
            if self._pipeline.localizer.health[sensor].heard:
                self._unheard_wheels = []
        if self._unheard_wheels and self.sends_map and self.sends_odom:
            self.local_T_odom = local_T_base

    def _forget_departed_rival(self) -> None:
        """A wheel driver that has gone is not forgotten: taking over from it would make odom jump."""
        if self._rival and time.monotonic() - self._changed_at > LISTEN_FIRST:
            if self._watch.links[self._rival.child] is self._rival:
                del self._watch.links[self._rival.child]
            self._rival = None

    def _decide(self) -> None:
        self._parents = {}
        for child in (self._settings.odom_frame, self._base):
            link = self._watch.links.get(child)
            if parent := link.parent if link else self._pipeline.mounts.parent_of(child):
                self._parents[child] = parent
        if not self._listening:
            self.sends_map, self.sends_odom = tf_ownership.owned(self._settings, self._base, self._parents)

    def _extend_trail(self, stamp: float, local_T_base: Pose) -> None:
        if self._trail and stamp < self._trail[-1][0]:  # the clock has jumped back
            self._trail.clear()
            self._links.clear()
        self._trail.append((stamp, local_T_base))

    def _follow(self, stamp: float) -> None:
        if newest := self._foreign_odometry():
            latest = stamp + OTHER_CLOCK * self._following  # the first link cannot wait for the trail to reach it
            in_time, self._following = self._trail[0][0] - OTHER_CLOCK < newest.stamp < latest, True
            self._links.append(newest if in_time else newest._replace(stamp=stamp))
        link = None
        while self._links and self._links[0].stamp <= stamp:
            link = self._links.popleft()
        if link is not None:
            self.local_T_odom = compose(self._local_at(link.stamp), invert(link.pose))

    def _foreign_odometry(self) -> Link | None:
        """From /tf, or from the odometry message once that has proved the same, which spares reading /tf at all."""
        heard, message = self._watch.links.get(self._base), self._pipeline.odometry_pose
        reported = Link(*message) if message else None
        if not reported or reported[1:3] != (self._settings.odom_frame, self._base) or not reported.is_rigid:
            return heard
        if heard is None or self._matches >= MATCHES:
            return reported
        if abs(heard.stamp - reported.stamp) < 1e-6 and math.hypot(*heard.pose[:3]) > 0.1:  # at the origin, all agree
            self._matches = self._matches + 1 if math.dist(heard.pose, reported.pose) < 1e-6 else 0
            if self._matches >= MATCHES:
                self._watch.rest()
        return heard

    def _local_at(self, stamp: float) -> Pose:
        later_stamp, later = self._trail[-1]
        for earlier_stamp, earlier in reversed(self._trail):
            if earlier_stamp <= stamp < later_stamp:
                return interpolate(earlier, later, (stamp - earlier_stamp) / (later_stamp - earlier_stamp))
            later_stamp, later = earlier_stamp, earlier
            if later_stamp <= stamp:
                break
        return later

    def _send(self, stamp: float, map_T_odom: Pose | None, odom_T_base: Pose | None) -> None:
        if not (map_T_odom or odom_T_base) or not self._channel.listeners():
            return
        layout = (bool(map_T_odom), bool(odom_T_base), self._base)
        if layout != self._layout:
            self._lay_out(layout)
        message = self._channel.message
        if map_T_odom:
            post_dated = stamp + self._settings.transform_tolerance
            patch_transform(message, FIRST_TRANSFORM, self._middle, post_dated, map_T_odom)
        if odom_T_base:
            patch_transform(message, self._middle, len(message), stamp, odom_T_base)
        data = bytes(message)
        self._watch.own.appendleft(data)
        self._channel.send(data)

    def _lay_out(self, layout: tuple) -> None:
        self._layout = with_map, with_odom, base = layout
        odom = self._settings.odom_frame
        upper = [TransformStamped(header=Header(frame_id=self._settings.map_frame), child_frame_id=odom)] * with_map
        lower = [TransformStamped(header=Header(frame_id=odom), child_frame_id=base)] * with_odom
        self._middle = len(serialize_message(TFMessage(transforms=upper)))
        self._channel.message = bytearray(serialize_message(TFMessage(transforms=upper + lower)))
