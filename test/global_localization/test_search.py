"""While several places fit the ranges, the estimate covers them all."""

import numpy as np
import pytest
from drives import drive, edited, every_kalman_filter, run

from kbf_localization.global_localization.observation_window import Observation, WindowLikelihood
from kbf_localization.global_localization.search import search
from kbf_localization.records.measurement import RANGE
from kbf_localization.simulation.simulator import START

CORNERS = ((0.0, 0.0, 2.5), (20.0, 0.0, 2.5), (20.0, 14.0, 2.5), (0.0, 14.0, 2.5))
MIDDLE = np.array([10.0, 7.0, 0.0])


def confidently_wrong(result):
    """The share of the estimates that are out by half a metre and by five standard deviations."""
    errors = result.errors[:, :2]
    squares = (errors * np.linalg.solve(result.covariances[:, :2, :2], errors[..., None])[..., 0]).sum(axis=1)
    return np.mean((squares > 25.0) & (np.hypot(*errors.T) > 0.5))


def blocked(recording, anchor, excess, until):
    def lengthen(reading):
        if reading.landmark == anchor and reading.stamp < START + until:
            reading.put(RANGE, [reading.values[RANGE] + excess], [reading.variances[RANGE]])

    return edited(recording, "uwb", lengthen)


@pytest.mark.parametrize(("seed", "anchor", "excess"), [(1, "A2", 1.5), (2, "A3", 2.0), (3, "A4", 1.2), (4, "A1", 1.5)])
def test_one_of_four_anchors_blocked_from_the_start_does_not_misplace_a_parked_base(seed, anchor, excess):
    recording = drive("ekf", seed, duration=20.0, speed=0.0, anchors=CORNERS, initial_pose=False)
    result = run(blocked(recording, anchor, excess, 15.0))
    assert confidently_wrong(result) == 0.0
    assert result.rmse(after=19.0) < 0.35  # with no heading, the tag's arm alone may be 0.3 m out


@every_kalman_filter
@pytest.mark.parametrize("width", [2.0, 3.0])
def test_anchors_on_both_walls_of_a_corridor_are_tracked_by_the_filter(filter, width):
    anchors = tuple((x, width * (k % 2), 2.5) for k, x in enumerate(range(0, 61, 12)))
    result = run(drive(filter, 1, duration=25.0, hall=(60.0, width), anchors=anchors, blocked=0.1, initial_pose=False))
    assert confidently_wrong(result) == 0.0
    assert result.rmse(after=15.0) < 0.3
    assert result.localizer.particles() is None


def searched(ranges, count, stddev=0.0):
    """A parked base has heard the corners in turn."""
    window = [
        Observation(0.05 * k, *[0.0] * 8, k % 4, ranges[k % 4], np.nan, 0.1**2, 0.05**2, 0.1**2, 0.0)
        for k in range(count)
    ]
    observations = WindowLikelihood(window, np.array(CORNERS), np.full(4, stddev), True, 0.0)
    return search(observations, (np.zeros(3), np.eye(3)), None, None, np.random.default_rng(0))


@pytest.mark.parametrize("stddev", [0.2, 0.5])
def test_a_landmarks_stddev_counts_in_the_search(stddev):
    lines = MIDDLE - np.array(CORNERS)
    ranges = np.linalg.norm(lines, axis=1)
    dilution = np.linalg.inv(lines[:, :2].T @ lines[:, :2] / ranges[0] ** 2)
    expected = np.diag(dilution) * (stddev**2 + 0.05**2 + 0.1**2 / 6)
    assert np.diag(searched(ranges, 24, stddev).covariance)[:2] == pytest.approx(expected, rel=0.5)


@pytest.mark.parametrize("count", [8, 400])
def test_more_readings_in_one_spot_do_not_settle_which_anchor_is_blocked(count):
    found = searched(np.linalg.norm(MIDDLE - np.array(CORNERS), axis=1) + np.array([1.5, 0.0, 0.0, 0.0]), count)
    assert not found.position_known
    assert 0.25 < np.mean(np.hypot(*(found.particles[:, :2] - MIDDLE[:2]).T) < 0.5) < 0.75
