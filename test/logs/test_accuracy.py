"""Default settings are accurate on real logs, and honest in simulation."""

from functools import cache

import numpy as np
import pytest
from drives import every_filter, every_kalman_filter, needs_logs, run

from benchmarks.accuracy import score
from benchmarks.logs import LOGS
from kbf_localization.simulation import Scenario, simulate


@cache
def log(name):
    return LOGS[name]()


@needs_logs
@every_kalman_filter
@pytest.mark.parametrize(
    ("name", "limit"),
    [("plaza1", 0.33), ("labyrinth", 0.073), ("mrclam6-1", 0.139), ("mrclam6-2", 0.157), ("woods", 0.030)],
)
def test_error_and_coverage_on_a_real_log_with_no_start_pose(filter, name, limit):
    result = run(log(name).with_settings(filter=filter, initial_pose=None), rate=10.0)
    rows = np.column_stack([result.stamps, result.poses[:, :2], result.covariances[:, [0, 0, 1], [0, 1, 1]]])
    scores = score(rows, log(name).truth)
    assert scores.rmse <= limit
    assert 0.85 <= scores.coverage <= 0.995


@every_filter
def test_mean_nees_over_fifty_runs_is_near_one(filter):
    runs = (run(simulate(Scenario(duration=60.0), seed).with_settings(filter=filter), rate=2.0) for seed in range(50))
    assert 0.8 <= np.mean([each.nees() for each in runs]) <= 1.2
