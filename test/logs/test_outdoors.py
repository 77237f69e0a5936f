"""The public logs with wheels, a gyro and GNSS."""

import numpy as np
import pytest
from drives import needs_logs

from benchmarks.outdoors import comparisons, husky, outage
from benchmarks.spatial import smoothed

pytestmark = needs_logs


def test_the_filter_beside_integration_and_raw_fixes():
    figures = comparisons()
    for name in ("Husky, GPS held out, aligned", "comma2k19, delay: 0"):
        assert figures[name][0] < figures[name][1], name
    # On these the filter is only level with the plain method.
    for name in (
        "Wifibot 1, beside the trapezoid rule",
        "Wifibot 2, beside the trapezoid rule",
        "comma2k19, delay: 0.08",
    ):
        assert figures[name][0] < 1.1 * figures[name][1], name


@pytest.mark.parametrize("filter", ["ekf", "particle"])
def test_the_husky_recovers_from_an_outage(filter):
    assert outage(filter)[1] < 2.0


def test_the_smoother_carries_the_heading_back_to_the_first_fix():
    start = np.array([(*each.pose[:2], each.covariance[35]) for each in smoothed(husky(), 50.0)[:500]])
    assert np.hypot(*np.diff(start[:, :2], axis=0).T).max() < 0.2
    assert start[:, 2].max() < 0.1
