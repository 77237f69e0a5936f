"""`gazebo_ranges` and `gazebo_driver`. Each answers Gazebo's true pose, so neither needs a clock."""

import math
from pathlib import Path

import numpy as np
from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import Range
from std_msgs.msg import Header
from transforms3d.quaternions import quat2mat

from kbf_localization.core.arrays import Array
from kbf_localization.errors import InputError
from kbf_localization.nodes.common.outlets import Outlets
from kbf_localization.simulation.gazebo.robot import Driver, Tag
from kbf_localization.simulation.gazebo.world import load_world


class TruthFollower(Node):
    def __init__(self, name: str, queue: int) -> None:
        super().__init__(name)
        path = self.declare_parameter("world", "", ParameterDescriptor(read_only=True, dynamic_typing=True)).value
        if not path:
            raise InputError("no world is given. Add --ros-args -p world:=FILE.sdf.")
        self.world = load_world(Path(str(path)))
        self._truth = self.create_subscription(Odometry, "ground_truth", self._receive, queue)
        self.outlets = Outlets(self, [self._truth.topic])
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)

    def start(self) -> None:
        self.get_logger().info(f"Following the true pose on {self._truth.topic_name}.")

    def step(self) -> None:
        self._spinner.spin_once(timeout_sec=0.1)

    def stop(self) -> None:
        self._spinner.shutdown()
        self.destroy_node()

    def answer(self, header: Header, position: Array, world_R_base: Array) -> None:
        raise NotImplementedError

    def _receive(self, truth: Odometry) -> None:
        at, turn = truth.pose.pose.position, truth.pose.pose.orientation
        self.answer(truth.header, np.array([at.x, at.y, at.z]), quat2mat([turn.w, turn.x, turn.y, turn.z]))


class RangesNode(TruthFollower):
    def __init__(self) -> None:
        super().__init__("gazebo_ranges", queue=100)
        self._tag = Tag(self.world, seed=0)
        self._ranges = self.outlets.open(Range, "ranges", 100)

    def answer(self, header: Header, position: Array, world_R_base: Array) -> None:
        header.frame_id, distance = self._tag.read(position, world_R_base)
        self._ranges.publish(Range(header=header, range=distance, max_range=math.inf))


class DriverNode(TruthFollower):
    def __init__(self) -> None:
        super().__init__("gazebo_driver", queue=1)
        self._driver = Driver(self.world)
        self._commands = self.outlets.open(Twist, "cmd_vel", 1)

    def answer(self, header: Header, position: Array, world_R_base: Array) -> None:
        speed, turn_rate = self._driver.command(position, world_R_base)
        self._commands.publish(Twist(linear=Vector3(x=speed), angular=Vector3(z=turn_rate)))

    def stop(self) -> None:
        self._commands.publish(Twist())  # Gazebo keeps to the last command for ever
        super().stop()
