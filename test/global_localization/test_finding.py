"""Starting anywhere, noticing being lost, and recovering."""

from dataclasses import astuple, replace

import numpy as np
import pytest
from drives import drive, edited, every_filter, numbers, run
from test_absolute import base, with_fixes

from benchmarks import finding, textbook
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import RANGE
from kbf_localization.simulation.simulator import START


def statuses(result):
    return {each.status for each in result.estimates}


def worst(result, after):
    return np.hypot(*result.errors[result.stamps >= START + after, :2].T).max()


@every_filter
@pytest.mark.parametrize("seed", range(2))
def test_it_is_found_soon_after_starting_and_after_being_carried(filter, seed):
    assert max(finding.times_to_find(filter, seed)) <= finding.SOON


@every_filter
def test_being_carried_is_reported_and_keeps_the_calibration(filter):
    recording = drive(filter, duration=44.0, carried_at=40.0)
    before = run(replace(recording, measurements=[m for m in recording.measurements if m.stamp < START + 40.0]))
    after = run(recording)
    assert "lost" in statuses(after) - statuses(before)
    assert worst(after, 43.5) < 0.5
    old, new = (each.sensor("wheels").calibration["speed_scale"] for each in (before, after))
    assert old.learned
    assert new.stddev < 1.2 * old.stddev
    assert new.value == pytest.approx(old.value, abs=2 * old.stddev)


@every_filter
def test_a_parked_start_has_a_position_and_no_heading(filter):
    result = run(drive(filter, duration=15.0, speed=0.0, initial_pose=False))
    assert worst(result, 3.0) < 0.5
    assert statuses(result) == {"initializing"}
    assert result.covariances[:, 2, 2].min() > 1.0


@every_filter
@pytest.mark.parametrize("fixes", [False, True])
def test_it_is_not_tracking_until_the_heading_is_known(filter, fixes):
    recording = with_fixes(base(filter, turn=2.0, duration=30.0)) if fixes else drive(filter, initial_pose=False)
    result = run(recording, rate=10.0)
    tracking = np.array([each.status == "tracking" for each in result.estimates])
    assert not tracking[0] and tracking[-1]
    assert abs(result.errors[tracking, 2]).max() < 0.7


@pytest.mark.parametrize(("stddev", "status"), [(0.5, "tracking"), (2.0, "initializing")])
def test_a_given_heading_counts_unless_it_could_be_any(stddev, status):
    result = run(drive("ekf", duration=10.0, speed=0.0, initial_pose_stddev=(0.1, 0.1, stddev)))
    assert result.estimates[-1].status == status


@pytest.mark.parametrize("imu_rate", [0.0, 40.0])
def test_a_lone_tag_tracks_with_no_heading(imu_rate):
    result = run(drive("ekf", duration=10.0, speed=0.0, initial_pose=False, odometry_rate=0.0, imu_rate=imu_rate))
    assert result.estimates[-1].status == "tracking"


@pytest.mark.parametrize("start", ["fixes", "search"])
@pytest.mark.parametrize("bearings", [False, True])
def test_sightings_with_no_id_are_safe_while_the_map_is_empty(start, bearings):
    recording = drive("ekf", duration=20.0, ids=False, bearings=bearings, initial_pose=False)
    recording = replace(with_fixes(recording, shift=lambda t: np.nan if t < 3 else 0.0), landmarks=Landmarks())
    result = run(recording.with_settings(map_landmarks=start == "fixes"))
    assert result.rmse() < 1.0


@pytest.mark.parametrize("motion", ["planar", "spatial"])
def test_a_pose_may_be_set_in_six_axes(motion):
    recording = drive("ekf", duration=2.0, speed=0.0, imu_rate=0.0).with_settings(motion=motion)
    localizer, pose = run(recording).localizer, np.array([3.0, 4.0, 1.5, 0.2, -0.3, 1.0])
    localizer.set_pose(pose, 0.01 * np.eye(6))
    estimate = localizer.estimate(recording.measurements[-1].stamp)
    expected = pose if motion == "spatial" else pose * [1, 1, 0, 0, 0, 1]
    assert [*estimate.pose[:3], *estimate.angles] == pytest.approx(expected, abs=0.02)


@every_filter
@pytest.mark.parametrize(
    ("anchors", "excess", "until"),
    [(["A2"], 3.0, 30.0), (["A2"], -2.0, 30.0), (["A1", "A2", "A3", "A4", "A5", "A6"], 2.0, 15.4)],
    ids=["one long", "one short", "burst"],
)
def test_one_bad_anchor_or_a_burst_is_not_being_lost(filter, anchors, excess, until):
    def spoil(reading):
        if reading.landmark in anchors and 15.0 < reading.stamp - START < until:
            reading.put(RANGE, [reading.values[RANGE] + excess], [reading.variances[RANGE]])

    result = run(edited(drive(filter, duration=30.0), "uwb", spoil), rate=20.0)
    assert "lost" not in statuses(result)
    assert worst(result, 5.0) < 0.5


@every_filter
def test_landmarks_need_no_ids(filter):
    result = run(drive(filter, duration=15.0, ids=False, bearings=True, initial_pose=False))
    assert worst(result, 8.0) < 0.5


@every_filter
def test_a_wrong_initial_pose_is_put_right(filter):
    recording = drive(filter, duration=15.0)
    x, y, yaw = recording.settings.initial_pose
    result = run(recording.with_settings(initial_pose=(x + 5.0, y - 3.0, yaw + 2.0)))
    assert worst(result, 5.0) < 0.5
    assert result.yaw_rmse(12.0) < 0.2


@every_filter
def test_the_seed_fixes_the_search(filter):
    recording = drive(filter, duration=3.0, initial_pose=False)
    first, again, other = (
        [numbers(each).tolist() for each in run(recording.with_settings(seed=seed)).estimates] for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize("filter", finding.FILTERS)
@pytest.mark.parametrize("layout", finding.MIRRORED)
def test_both_mirror_images_live_until_a_turn(filter, layout):
    runs = [finding.mirrors(filter, replace(finding.MIRRORED[layout], duration=25.0), seed) for seed in range(3)]
    ambiguous, alive, covered, settled = np.sum([astuple(each) for each in runs], axis=0)
    assert alive == ambiguous > 30
    assert covered >= 0.9 * ambiguous  # the ticks of one run share its calibration errors, so misses come together
    assert settled == len(runs)


def test_the_textbook_cloud_converges_and_stays_diverse():
    errors, distinct, nees = np.transpose([textbook.localize(textbook.TEN_STEPS, seed) for seed in range(5)])
    assert errors.max() < 1.0
    assert distinct.min() >= 250
    assert 0.2 < nees.mean() < 2.5
