"""The surveyed path as the estimates that a replay would write."""

import math
from collections.abc import Iterator

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.core.axes import HELD_VARIANCE, PLANAR_AXES
from kbf_localization.mapping.survey.surveyor import MARGIN, Surveyor
from kbf_localization.records.estimate import DEAD_RECKONING, TRACKING, Estimate

UNSIGHTED = 2.0  # s from the nearest reading, beyond which the path rests on odometry
CHUNK = 4096


def estimates(survey: Surveyor) -> Iterator[Estimate]:
    """At whole multiples of 1 / rate."""
    problem, rate = survey.problem, survey.settings.rate
    track, blocks = problem.track, _covariances(survey)
    sighted = np.r_[-np.inf, problem.readings.stamp[problem.rows_until(len(problem.poses))], np.inf]
    ticks = np.arange(math.ceil(track.times[0] * rate), math.floor(track.times[-1] * rate) + 1) / rate
    speed_scale, turn_scale = problem.values[problem.motion[:2]]
    for first in range(0, len(ticks), CHUNK):
        stamps = ticks[first : first + CHUNK]
        moments, following = track.moments(stamps), np.searchsorted(sighted, stamps)
        gaps = np.minimum(sighted[following] - stamps, stamps - sighted[following - 1])
        place, yaw = moments.on(problem.poses)
        yaw = (yaw + np.pi) % (2 * np.pi) - np.pi
        poses, twists = np.zeros((len(stamps), 7)), np.zeros((len(stamps), 6))
        poses[:, [0, 1, 5, 6]] = np.column_stack([place.real, place.imag, np.sin(yaw / 2), np.cos(yaw / 2)])
        velocity = moments.velocity / speed_scale
        twists[:, PLANAR_AXES] = np.column_stack([velocity.real, velocity.imag, moments.turn_rate / turn_scale])
        covariances = np.tile(HELD_VARIANCE * np.eye(6), (len(stamps), 1, 1))
        for row, column in np.ndindex(3, 3):
            covariances[:, PLANAR_AXES[row], PLANAR_AXES[column]] = moments.between(blocks[:, row, column])
        columns = stamps, gaps, poses, yaw, twists, covariances.reshape(-1, 36)
        for stamp, gap, pose, heading, twist, covariance in zip(*(each.tolist() for each in columns), strict=True):
            estimate = Estimate(stamp, TRACKING if gap < UNSIGHTED else DEAD_RECKONING)
            estimate.pose, estimate.angles, estimate.twist = pose, [0.0, 0.0, heading], twist
            estimate.covariance = covariance
            yield estimate


def _covariances(survey: Surveyor) -> Array:
    """Of each keyframe. Where only the start pose ties the map to the world, its covariance is added."""
    poses, blocks = survey.problem.poses, MARGIN**2 * survey.problem.solver.pose_covariances()
    stretches = survey.scale_errors(poses[:, 0] + 1j * poses[:, 1]).view(float).reshape(-1, 2)
    blocks[:, :2, :2] += stretches[:, :, None] * stretches[:, None]
    if survey.alignment.hold.any() or survey.settings.initial_pose is None:
        return blocks
    swing = np.tile(np.eye(3), (len(poses), 1, 1))
    swing[:, 0, 2], swing[:, 1, 2] = poses[0, 1] - poses[:, 1], poses[:, 0] - poses[0, 0]
    return blocks + swing * survey.alignment.start_stddevs**2 @ swing.transpose(0, 2, 1)
