"""Many poses in one message, without a Python object for each."""

import numpy as np
from geometry_msgs.msg import PoseArray
from rclpy.serialization import serialize_message
from std_msgs.msg import Header

from kbf_localization.core.arrays import Array
from kbf_localization.nodes.common.cdr_writer import pack_poses


def level_poses(header: Header, positions: Array, yaws: Array) -> bytes:
    """A serialised PoseArray. `positions` are rows of x, y and optionally z."""
    poses = np.zeros((len(yaws), 7))
    poses[:, : positions.shape[1]] = positions
    poses[:, 5], poses[:, 6] = np.sin(0.5 * yaws), np.cos(0.5 * yaws)
    return pack_poses(serialize_message(PoseArray(header=header)), poses)
