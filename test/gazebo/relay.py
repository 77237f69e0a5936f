"""Relays the topics of the ros_gz_bridge YAML file that it is given, so that the test needs no ROS installation."""

import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import rclpy
import yaml
from bindings import GazeboNode, gazebo_class


def copy(source, target, axes="xyz"):
    for axis in axes:
        setattr(target, axis, getattr(source, axis))


def copy_time(source, target):
    target.sec, target.nanosec = source.sec, source.nsec


def copy_header(source, target):
    """Also returns the header's other entries."""
    entries = {entry.key: entry.value[0].replace("::", "/") for entry in source.header.data}
    copy_time(source.header.stamp, target.header.stamp)
    target.header.frame_id = entries["frame_id"]
    return entries


def copy_twist(source, target):
    copy(source.linear, target.linear)
    copy(source.angular, target.angular)


def copy_imu(source, target):
    copy_header(source, target)
    for field, axes in ("orientation", "xyzw"), ("angular_velocity", "xyz"), ("linear_acceleration", "xyz"):
        copy(getattr(source, field), getattr(target, field), axes)
        if covariance := getattr(source, f"{field}_covariance").data:
            setattr(target, f"{field}_covariance", list(covariance))


def copy_odometry(source, target):
    target.child_frame_id = copy_header(source, target)["child_frame_id"]
    copy(source.pose.position, target.pose.pose.position)
    copy(source.pose.orientation, target.pose.pose.orientation, "xyzw")
    copy_twist(source.twist, target.twist.twist)


COPIERS = {
    ("gz.msgs.Clock", "rosgraph_msgs/msg/Clock"): lambda source, target: copy_time(source.sim, target.clock),
    ("gz.msgs.IMU", "sensor_msgs/msg/Imu"): copy_imu,
    ("gz.msgs.Odometry", "nav_msgs/msg/Odometry"): copy_odometry,
    ("gz.msgs.Twist", "geometry_msgs/msg/Twist"): copy_twist,
}


def forward(copier, kind, publisher, source):
    target = kind()
    copier(source, target)
    publisher.publish(target)


def connect(ros, gazebo, ros_topic_name, gz_topic_name, ros_type_name, gz_type_name, direction):
    package, _, name = ros_type_name.split("/")
    ros_kind, gazebo_kind = getattr(import_module(f"{package}.msg"), name), gazebo_class(gz_type_name)
    copier = COPIERS[gz_type_name, ros_type_name]
    if direction == "GZ_TO_ROS":
        publisher = ros.create_publisher(ros_kind, ros_topic_name, 100)
        gazebo.subscribe(gazebo_kind, gz_topic_name, partial(forward, copier, ros_kind, publisher))
    else:
        assert direction == "ROS_TO_GZ"
        publisher = gazebo.advertise(gz_topic_name, gazebo_kind)
        ros.create_subscription(ros_kind, ros_topic_name, partial(forward, copier, gazebo_kind, publisher), 10)


if __name__ == "__main__":
    rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
    nodes = rclpy.create_node("relay"), GazeboNode()
    for entry in yaml.safe_load(Path(sys.argv[1]).read_text()):
        connect(*nodes, **entry)
    rclpy.spin(nodes[0])
