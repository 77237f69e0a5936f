"""Patched bytes and pose arithmetic, against rclpy's serialiser and transforms3d."""

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import PoseArray, PoseWithCovarianceStamped, TransformStamped
from hypothesis import given, settings
from hypothesis import strategies as st
from nav_msgs.msg import Odometry
from rclpy.serialization import deserialize_message, serialize_message
from ros_probe import seconds
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from transforms3d.affines import compose as affine
from transforms3d.quaternions import quat2mat

from kbf_localization.core.poses import compose, interpolate, invert
from kbf_localization.nodes.common.cdr_writer import pack_diagnostics, pack_odometry, pack_pose, patch_transform
from kbf_localization.nodes.common.pose_arrays import level_poses
from kbf_localization.nodes.common.rclpy_private import as_objects
from kbf_localization.records.estimate import Estimate

quick = settings(max_examples=30, derandomize=True, deadline=None)
frames = st.text("abç_/", max_size=12)
texts = st.text("a→ \0", max_size=6)
stamps = st.floats(0, 2e9)
generators = st.integers(0, 2**32).map(np.random.default_rng)


def numbers(*vectors):
    return [getattr(vector, axis) for vector in vectors for axis in vector.get_fields_and_field_types()]


def random_estimate(stamp, random):
    estimate = Estimate(stamp, "tracking")
    for name in ("pose", "covariance", "twist", "twist_covariance", "local_pose", "local_covariance"):
        setattr(estimate, name, random.normal(size=len(getattr(estimate, name))).tolist())
    return estimate


@quick
@given(frames, frames, stamps, st.booleans(), generators)
def test_odometry_reads_back(frame, child, stamp, local, random):
    estimate = random_estimate(stamp, random)
    blank = bytearray(serialize_message(Odometry(header=Header(frame_id=frame), child_frame_id=child)))
    message = deserialize_message(pack_odometry(blank, estimate, local), Odometry)
    pose, twist = message.pose, message.twist
    assert (message.header.frame_id, message.child_frame_id) == (frame, child)
    assert seconds(message) == pytest.approx(stamp, abs=1e-6, rel=0)
    assert message.header.stamp.nanosec < 10**9
    assert numbers(pose.pose.position, pose.pose.orientation) == (estimate.local_pose if local else estimate.pose)
    assert list(pose.covariance) == (estimate.local_covariance if local else estimate.covariance)
    assert numbers(twist.twist.linear, twist.twist.angular) == estimate.twist
    assert list(twist.covariance) == estimate.twist_covariance


@quick
@given(frames, stamps, generators)
def test_pose_reads_back(frame, stamp, random):
    estimate = random_estimate(stamp, random)
    blank = bytearray(serialize_message(PoseWithCovarianceStamped(header=Header(frame_id=frame))))
    message = deserialize_message(pack_pose(blank, estimate), PoseWithCovarianceStamped)
    assert message.header.frame_id == frame
    assert numbers(message.pose.pose.position, message.pose.pose.orientation) == estimate.pose
    assert list(message.pose.covariance) == estimate.covariance


@quick
@given(st.lists(st.tuples(frames, frames, stamps), min_size=1, max_size=2), generators)
def test_transforms_read_back(links, random):
    blanks = [TransformStamped(header=Header(frame_id=parent), child_frame_id=child) for parent, child, _ in links]
    ends = [len(serialize_message(TFMessage(transforms=blanks[:count]))) for count in range(len(links) + 1)]
    data, poses = bytearray(serialize_message(TFMessage(transforms=blanks))), random.normal(size=(2, 7)).tolist()
    for index, (_, _, stamp) in enumerate(links):
        patch_transform(data, ends[index], ends[index + 1], stamp, poses[index])
    for index, read in enumerate(deserialize_message(bytes(data), TFMessage).transforms):
        assert (read.header.frame_id, read.child_frame_id) == links[index][:2]
        assert seconds(read) == pytest.approx(links[index][2], abs=1e-6, rel=0)
        assert numbers(read.transform.translation, read.transform.rotation) == poses[index]


@quick
@given(stamps, st.lists(st.tuples(st.integers(0, 3), texts, texts, texts, st.lists(st.tuples(texts, texts)))))
def test_diagnostics_read_back_as_rclpys_own(stamp, statuses):
    built = DiagnosticArray()
    blank = bytearray(serialize_message(built))
    for level, name, words, hardware, pairs in statuses:
        status = DiagnosticStatus(level=bytes([level]), name=name, message=words, hardware_id=hardware)
        status.values = [KeyValue(key=key, value=value) for key, value in pairs]
        built.status.append(status)
    message = deserialize_message(pack_diagnostics(blank, stamp, statuses), DiagnosticArray)
    assert message.status == deserialize_message(serialize_message(built), DiagnosticArray).status
    assert seconds(message) == pytest.approx(stamp, abs=1e-6, rel=0)


@pytest.mark.parametrize("count", [0, 1, 5])
@pytest.mark.parametrize("length", range(8))
def test_level_poses_read_back(length, count):
    header, rows = Header(frame_id="a" * length), np.random.default_rng(0).normal(size=(count, 4))
    message = deserialize_message(level_poses(header, rows[:, :3], rows[:, 3]), PoseArray)
    assert message.header == header
    for pose, (x, y, z, yaw) in zip(message.poses, rows, strict=True):
        expected = [x, y, z, 0, 0, np.sin(yaw / 2), np.cos(yaw / 2)]
        assert numbers(pose.position, pose.orientation) == pytest.approx(expected)


def test_a_message_that_is_cut_short_is_refused_and_the_next_is_read():
    received, refusals = [], []
    feed, data = as_objects(Odometry, received.append, refusals.append), serialize_message(Odometry())
    feed(data[:40], 0.0)
    feed(data, 0.0)
    assert (received, len(refusals)) == ([Odometry()], 1)


def test_a_short_message_is_refused():
    with pytest.raises(ValueError, match="too short"):
        pack_odometry(bytearray(600), Estimate(0.0, "tracking"), False)


def matrix(pose):
    return affine(pose[:3], quat2mat([pose[6], *pose[3:6]]), np.ones(3))


@quick
@given(generators)
def test_poses_multiply_as_matrices(random):
    a, b = ([*row[:3], *row[3:] / np.linalg.norm(row[3:])] for row in random.normal(size=(2, 7)))
    assert np.allclose(matrix(compose(a, invert(b))), matrix(a) @ np.linalg.inv(matrix(b)))


def test_interpolation_takes_the_short_way_round():
    before, after = ((x, 0, 0, 0, 0, np.sin(yaw / 2), np.cos(yaw / 2)) for x, yaw in ((0, 3.1), (2, -3.1)))
    assert np.allclose(matrix(interpolate(before, after, 0.5)), matrix((1, 0, 0, 0, 0, 1, 0)))
