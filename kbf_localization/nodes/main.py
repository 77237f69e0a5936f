"""The executables. Heavy imports wait until the signal handlers are in place."""

import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from kbf_localization.errors import InputError
from kbf_localization.nodes.usage import check_usage

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def _localization(name: str, filter_name: str) -> Any:
    from kbf_localization.nodes.common.arguments import split_arguments
    from kbf_localization.nodes.localization.node import LocalizationNode

    arguments = split_arguments(sys.argv)
    return arguments.for_ros, partial(LocalizationNode, name, filter_name, arguments)


def _tracker() -> Any:
    from kbf_localization.nodes.common.arguments import split_arguments
    from kbf_localization.nodes.tracker.node import TrackerNode

    arguments = split_arguments(sys.argv)
    return arguments.for_ros, partial(TrackerNode, arguments)


def _simulation() -> Any:
    from kbf_localization.nodes.simulator import SimulatorNode

    return sys.argv, SimulatorNode


def _targets() -> Any:
    from kbf_localization.nodes.common.arguments import split_arguments
    from kbf_localization.nodes.targets import TargetsNode

    arguments = split_arguments(sys.argv)
    return arguments.for_ros, partial(TargetsNode, arguments)


def _gazebo(name: str) -> Any:
    from kbf_localization.nodes import gazebo

    return sys.argv, getattr(gazebo, name)


def _tf_relay() -> Any:
    from kbf_localization.nodes.tf_relay import TfRelay

    return sys.argv, TfRelay


def _run(name: str, prepare: Callable[[], Any]) -> int:
    """`prepare` gives ROS's arguments and the node's constructor. A node has `start`, `step` and `stop`."""
    check_usage(name, sys.argv[1:])
    stopping = False

    def stop(*_: Any) -> None:
        nonlocal stopping
        stopping = True

    for number in STOP_SIGNALS:
        signal.signal(number, stop)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are tiny, and idle threads spin
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")  # the first write to a huge page can hold up a tick
    try:
        import rclpy
    except ImportError:
        sys.exit("ROS 2 was not found. Source its setup file, such as /opt/ros/jazzy/setup.bash.")
    from kbf_localization.nodes.common.parameters import accept_own_dump

    try:
        ros_arguments, make_node = prepare()
        try:
            rclpy.init(args=ros_arguments, signal_handler_options=rclpy.SignalHandlerOptions.NO)
        except RuntimeError as error:
            raise InputError(f"ROS cannot start: {error}. Check what follows --ros-args.") from None
        node = make_node()
        accept_own_dump(node)
        try:
            node.start()
            while not stopping:
                node.step()
        finally:
            node.stop()
    except InputError as error:
        sys.exit(f"Error: {error}")
    finally:
        rclpy.try_shutdown()
        for number in STOP_SIGNALS:  # Python drops its handlers as it exits, and a second signal may be on its way
            signal.signal(number, signal.SIG_IGN)
    return 0


ekf_node = partial(_run, "ekf_node", partial(_localization, "ekf_node", "ekf"))
ukf_node = partial(_run, "ukf_node", partial(_localization, "ukf_node", "ukf"))
mcl_node = partial(_run, "mcl_node", partial(_localization, "mcl_node", "particle"))
tracker_node = partial(_run, "tracker_node", _tracker)
targets_node = partial(_run, "targets_node", _targets)
sim_node = partial(_run, "sim_node", _simulation)
tf_relay = partial(_run, "tf_relay", _tf_relay)
gazebo_ranges = partial(_run, "gazebo_ranges", partial(_gazebo, "RangesNode"))
gazebo_driver = partial(_run, "gazebo_driver", partial(_gazebo, "DriverNode"))
