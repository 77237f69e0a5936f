"""`targets_node`. The main thread only stores detections; a thread of its own fits them."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from uuid import uuid4

from geometry_msgs.msg import PointStamped, Pose, PoseArray
from rclpy.exceptions import InvalidTopicNameException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import NavSatFix, NavSatStatus
from std_msgs.msg import ColorRGBA, Header
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker, MarkerArray

from kbf_localization.errors import InputError
from kbf_localization.io.files.outputs import write_outputs
from kbf_localization.io.files.targets import dumper
from kbf_localization.io.files.text import shown
from kbf_localization.mapping.targets import Fit, TargetWorker
from kbf_localization.nodes.common.arguments import Arguments
from kbf_localization.nodes.common.markers import MAX_LABELS, ellipse
from kbf_localization.nodes.common.outlets import Outlets
from kbf_localization.nodes.common.parameters import declare_plain
from kbf_localization.nodes.common.rclpy_private import LATCHED, RawSubscription, as_objects, published_types
from kbf_localization.settings.targets import TargetSettings

TYPES = {"geometry_msgs/msg/PointStamped": PointStamped, "sensor_msgs/msg/NavSatFix": NavSatFix}
WARNING_PERIOD = 10.0


class TargetsNode(Node):
    def __init__(self, arguments: Arguments) -> None:
        super().__init__("targets_node")
        self.settings = settings = declare_plain(self, TargetSettings, arguments)
        self._worker = TargetWorker(settings)
        if settings.save_targets:
            dumper(Path(settings.save_targets))  # a wrong name is better found before the flight
        names = {"detections": ""} | {f"detections/{label}": label for label in settings.labels}
        try:
            self._unheard = {self.resolve_topic_name(name): (name, label) for name, label in names.items()}
        except (InvalidTopicNameException, RuntimeError):
            raise InputError("labels: each names a topic. Use letters, digits and _, and no digit first.") from None
        outlets = Outlets(self, names)
        self._poses = outlets.open(PoseArray, "targets", LATCHED)
        self._markers = outlets.open(MarkerArray, "~/markers", LATCHED)
        self.create_service(Trigger, "save", self._save)
        self._inboxes: list[RawSubscription] = []
        self._fitter = ThreadPoolExecutor(1)
        self._fitting: Future[Fit] | None = None
        self._fit = Fit([], {}, None, [])
        self._fitted, self._due = 0, 0.0
        self._reported = ""
        self._author = f"save_targets {uuid4()}"  # an earlier run's targets cannot be made again, so they are kept
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)

    def start(self) -> None:
        self.get_logger().info(f"Waiting for PointStamped or NavSatFix on {', '.join(self._unheard)}.")

    def step(self) -> None:
        self._spinner.spin_once(timeout_sec=0.1)
        for inbox in self._inboxes:
            inbox.deliver()
        self._subscribe()
        if self._fitting and self._fitting.done():
            self._fit, self._fitting, self._due = self._fitting.result(), None, 0.0
            self._report()
        if not self._fitting and time.monotonic() >= self._due:
            if not self._due or self._worker.added == self._fitted:
                self._publish()  # also with nothing new, since a volatile subscriber gets nothing latched
            else:
                self._fitted, self._fitting = self._worker.added, self._fitter.submit(self._worker.fit)
            self._due = time.monotonic() + self.settings.period

    def stop(self) -> None:
        self._fitter.shutdown()
        self._spinner.shutdown()
        self.destroy_node()

    def _subscribe(self) -> None:
        """A topic's type is that of its publisher."""
        for topic, (name, label) in list(self._unheard.items()):
            for type_name in published_types(self, name)[:1]:
                if kind := TYPES.get(type_name):
                    feed = as_objects(kind, partial(self._receive, label), self._warn)
                    self._inboxes.append(RawSubscription(self, kind, name, feed))
                    del self._unheard[topic]
                else:
                    self._warn(f"{topic} is {type_name}. Publish PointStamped or NavSatFix.")

    def _receive(self, label: str, message: PointStamped | NavSatFix) -> None:
        try:
            if isinstance(message, NavSatFix):
                if message.status.status == NavSatStatus.STATUS_NO_FIX:
                    raise InputError("its status is NO_FIX.")
                self._worker.add_fix(message.latitude, message.longitude, message.altitude, label)
            elif (frame := message.header.frame_id.lstrip("/")) in ("", self.settings.map_frame):
                self._worker.add_point(message.point.x, message.point.y, message.point.z, label)
            else:
                raise InputError(f"its frame is {shown(frame)}. Transform it, or set `map_frame` to that.")
        except InputError as error:
            self._warn(f"A detection is dropped: {error}")

    def _warn(self, text: str) -> None:
        self.get_logger().warning(text, throttle_duration_sec=WARNING_PERIOD)

    def _report(self) -> None:
        targets, datum = self._fit.targets, self._fit.datum
        about = f" about the datum {datum.text()}" if targets and datum else ""
        report = " ".join([f"{len(targets)} target(s){about}.", *self._fit.notes])
        if report != self._reported:
            self._reported = report
            self.get_logger().info(report)

    def _publish(self) -> None:
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self.settings.map_frame)
        poses, markers = [], [Marker(header=header, action=Marker.DELETEALL)]
        for index, target in enumerate(self._fit.targets):
            disc = ellipse(index, target.position, target.covariance, header.frame_id)
            poses.append(Pose(position=disc.pose.position))
            name = Marker(header=header, ns="ids", id=index, type=Marker.TEXT_VIEW_FACING, text=target.id)
            name.pose, name.scale.z, name.color = poses[-1], 1.0, ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)
            markers += [disc, name] if index < MAX_LABELS else []
        self._poses.publish(PoseArray(header=header, poses=poses))
        self._markers.publish(MarkerArray(markers=markers))

    def _save(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        path, targets = self.settings.save_targets, self._fit.targets
        try:
            if not path:
                raise InputError("There is no file to write. Set the parameter `save_targets` to its path.")
            if not targets:
                raise InputError(f"{path}: not written, since no target is found yet.")
            told = [f"Wrote {len(targets)} target(s) to {path}."]
            write_outputs({Path(path): dumper(Path(path))(targets)}, self._author, told.append)
            response.message, response.success = " ".join(told), True
        except InputError as error:
            response.message = str(error)
        self.get_logger().info(f"save: {response.message}")
        return response
