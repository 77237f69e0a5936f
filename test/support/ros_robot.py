"""A robot that drives a circle under simulated time, one tick at a time."""

import math
import time

from geometry_msgs.msg import Transform, TransformStamped
from nav_msgs.msg import Odometry
from ros_probe import TIMEOUT, seconds, stamp
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Range
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

ANCHORS = {"0x604F": (-5.0, -5.0), "123E5": (6.0, -4.0), "y": (0.0, 8.0)}
PARAMETERS = """
/**:
  ros__parameters:
    rate: 20
    landmarks: landmarks.csv
    initial_pose: [0, 0.0, 0]
    sensors:
      wheels: {kind: odometry, topic: odom}
      uwb: {kind: range, topic: ranges}
"""
STEP = 0.05
LAG = 0.01  # s by which the readings are stamped before their tick


def on_circle(driven):
    """x, y and yaw after so many seconds."""
    yaw = 0.5 * driven
    return 2 * math.sin(yaw), 2 - 2 * math.cos(yaw), yaw


def write_files(folder, parameters=PARAMETERS):
    (folder / "landmarks.csv").write_text("id,x,y\n" + "".join(f"{k},{x},{y}\n" for k, (x, y) in ANCHORS.items()))
    (folder / "params.yaml").write_text(parameters)
    return folder / "params.yaml"


def planar(position, turn):
    return position.x, position.y, 2 * math.atan2(turn.z, turn.w)


def link(parent, child, at, x, y, yaw, z=0.0):
    transform = Transform()
    transform.translation.x, transform.translation.y, transform.translation.z = x, y, z
    transform.rotation.z, transform.rotation.w = math.sin(yaw / 2), math.cos(yaw / 2)
    return TransformStamped(header=Header(stamp=stamp(at), frame_id=parent), child_frame_id=child, transform=transform)


class Robot:
    """Its wheel driver has an origin of its own, and sends odom→`driver_frame` if that is set.

    `topics` says where the node has those that are not in their usual place.
    """

    def __init__(self, probe, *arguments, node="ekf_node", parameters=PARAMETERS, topics=None):
        self.topics = {name: name for name in ("odometry/filtered", "/tf", "odom", "ranges", "/clock")} | (topics or {})
        self.probe, self.ticks, self.driver_frame, self.driver = probe, 0, None, None
        self._parked, self._ticks_parked = "initial_pose" in parameters, 0
        self.poses = probe.listen(Odometry, self.topics["odometry/filtered"])
        self.transforms = probe.listen(TFMessage, self.topics["/tf"])
        files = ("--params-file", write_files(probe.folder, parameters), "-p", "use_sim_time:=true")
        self.process = probe.start(node, *files, *arguments)
        self.wheels = probe.publisher(Odometry, self.topics["odom"]) if "wheels" in parameters else None
        self.ranges = probe.publisher(Range, self.topics["ranges"])
        self.clock = probe.publisher(Clock, self.topics["/clock"])

    @property
    def now(self):
        return 100 + (self._ticks_parked + self.ticks) * STEP

    @property
    def place(self):
        return on_circle(self.ticks * STEP)[:2]

    def broadcast(self, frame):
        self.driver_frame, self.driver = frame, self.probe.publisher(TFMessage, self.topics["/tf"])

    def sent(self, child):
        return [each for message in self.transforms for each in message.transforms if each.child_frame_id == child]

    def loop(self):
        """Start the drive again, as a bag does: the clock goes back first."""
        self.ticks, heard = 0, len(self.probe.reports)
        self.clock.publish(Clock(clock=stamp(self.now)))
        self.probe.until(lambda: any(seconds(each) == self.now for each in self.probe.reports[heard:]))

    def drive_until(self, condition, ranges=True):
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            assert time.monotonic() < deadline, self.probe.log
            self.drive(1, ranges)

    def drive(self, ticks, ranges=True):
        for _ in range(ticks):
            # Until both ends of every topic have met, any message may be lost, so it waits at its initial pose.
            self._parked = self._parked and not self.poses
            self._ticks_parked += self._parked
            self.ticks += not self._parked
            self._sense(ranges)
            self._tick()

    def stand(self, sense, condition):
        """Let time pass while the robot stands still, and `sense(stamp)` publishes in place of its sensors."""
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            assert time.monotonic() < deadline, self.probe.log
            self._ticks_parked += 1
            sense(self.now - LAG)
            self._tick()

    def _tick(self):
        self.clock.publish(Clock(clock=stamp(self.now)))
        if self.poses:
            self.probe.until(lambda: abs(seconds(self.poses[-1]) - self.now) < 1e-5)
        else:
            again = time.monotonic() + STEP
            self.probe.until(lambda: self.poses or time.monotonic() > again)

    def _sense(self, ranges):
        at, (x, y, yaw) = self.now - LAG, on_circle(max(self.ticks * STEP - LAG, 0.0))
        reported = link("odom", self.driver_frame or "base_link", at, 7 - y, 3 + x, yaw + math.pi / 2)
        odometry = Odometry(header=reported.header, child_frame_id="base_link")
        odometry.pose.pose.position.x, odometry.pose.pose.position.y = 7 - y, 3 + x
        odometry.pose.pose.orientation = reported.transform.rotation
        if not self._parked:
            odometry.twist.twist.linear.x, odometry.twist.twist.angular.z = 1.0, 0.5
        self.wheels.publish(odometry)
        if self.driver:
            self.driver.publish(TFMessage(transforms=[reported]))
        for name, anchor in ANCHORS.items() if ranges else ():
            self.ranges.publish(Range(header=Header(stamp=stamp(at), frame_id=name), range=math.dist((x, y), anchor)))
