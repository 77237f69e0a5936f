import numpy as np
import pytest
from drives import needs_logs

from benchmarks.accuracy import score
from benchmarks.logs import LOGS
from kbf_localization.errors import InputError
from kbf_localization.records.measurement import RANGE


def test_scoring_interpolates_at_the_truths_stamps_from_a_minute_on():
    stamps = np.arange(500.0, 621.0)
    off = np.select([stamps < 560, stamps < 590], [100.0, 0.1], 0.3)
    estimates = np.column_stack([stamps, stamps, off, *np.outer([0.01, 0.0, 0.01], np.ones(len(stamps)))])
    truth = np.array([[stamp, stamp, 0.0] for stamp in (500.0, 540.5, 570.5, 600.5)])
    assert score(estimates, truth) == pytest.approx((np.sqrt((0.1**2 + 0.3**2) / 2), 0.5))


def test_a_missing_log_says_where_to_point(monkeypatch, tmp_path):
    monkeypatch.setenv("KBF_DATA", str(tmp_path))
    with pytest.raises(InputError, match="KBF_DATA"):
        LOGS["woods"]()


@needs_logs
@pytest.mark.parametrize("name", LOGS)
def test_ranges_agree_with_the_truth_and_the_map(name):
    log = LOGS[name]()
    places = dict(zip(log.landmarks.ids, log.landmarks.positions[:, :2] @ [1, 1j], strict=True))
    seen = [each for each in log.measurements if each.landmark in places and each.stamp <= log.truth[-1, 0]]
    stamps, ranges = np.array([(each.stamp, each.values[RANGE]) for each in seen]).T
    robot = np.interp(stamps, log.truth[:, 0], log.truth[:, 1:3] @ [1, 1j])
    true = abs(np.array([places[each.landmark] for each in seen]) - robot)
    assert np.median(abs(ranges / true - 1)) < 0.1
    assert (np.diff([each.received for each in log.measurements]) >= 0).all()
    assert log.settings.initial_pose[:2] == tuple(log.truth[0, 1:3])
