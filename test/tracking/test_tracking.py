"""The tracker, its assignment and `kbf track`."""

import os
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from kbf_localization.cli import main
from kbf_localization.errors import InputError
from kbf_localization.filters.discretize import kinematic
from kbf_localization.io.files.mot import load_detections
from kbf_localization.io.parameters.load import fields_of, load_plain
from kbf_localization.io.tf.buffer import STATIC, MovingTree, Sample
from kbf_localization.tracking.assignment import Assignment
from kbf_localization.tracking.settings import TrackerSettings
from kbf_localization.tracking.tracker import Tracker

ID, SOURCE = 6, 7
ROWS = "".join(f"{frame},-1,{10 + frame}.5,20,30,60,0.99,-1,-1,-1\n" for frame in range(1, 9))


def box(x, score=0.99, label=0):
    return [x, 100, 40, 80, score, label]


def run(frames, layout="centres", **values):
    tracker = Tracker(layout, TrackerSettings(**values))
    return [tracker.update(0.04 * frame, rows) for frame, rows in enumerate(frames)]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(1, 12), st.sampled_from([0, 9]))
def test_assignment_is_optimal(seed, rows, columns, decimals):
    costs = np.minimum(np.random.default_rng(seed).normal(0, 3, (rows, columns)).round(decimals), 0)
    assignment = Assignment(12)
    assignment.clear(columns)
    for row in costs:
        for column in np.flatnonzero(row):
            assignment.offer(column, row[column])
        assignment.end_row()
    pairs = {assignment.partner(row): row for row in range(rows) if assignment.partner(row) >= 0}
    assert sum(costs[row, column] for column, row in pairs.items()) == pytest.approx(
        costs[linear_sum_assignment(costs)].sum()
    )


def test_a_point_is_filtered_as_in_the_textbook_at_uneven_steps():
    tracker, x, P = Tracker("points"), np.zeros(2), np.diag([0.01, 4.0])
    tracker.update(0.0, [[0, 0, 0]])
    steps = np.random.default_rng(0).uniform(0.01, 0.5, 30)
    for stamp, dt in zip(steps.cumsum(), steps, strict=True):
        F, Q = kinematic(1, dt, 1.0)
        x, P = F @ x, F @ P @ F.T + Q
        gain = P[0] / (P[0, 0] + 0.01)
        x, P = x + gain * (np.sin(stamp) - x[0]), P - np.outer(gain, P[0])
        tracks = tracker.update(stamp, [[np.sin(stamp), 0, 0]])
    assert tracks[0, [0, 7, 5]] == pytest.approx([*x, 1])


def test_a_track_is_confirmed_coasts_returns_and_ends():
    seen = [*range(20), *range(35, 40), *range(90, 95)]
    tracks = run([[box(2 * frame)] if frame in seen else [] for frame in range(95)])
    assert [len(rows) for rows in tracks[:3]] == [0, 0, 1]
    assert tracks[21][0, [0, SOURCE, 8]] == pytest.approx([42, -1, 50], rel=0.05)
    assert not len(tracks[25])
    assert (tracks[35][0, ID], tracks[94][0, ID]) == (1, 2)


def test_crossing_objects_keep_their_ids():
    last = run([[box(4 * frame), box(200 - 4 * frame)] for frame in range(50)])[-1]
    assert last[:, [0, ID]] == pytest.approx(np.array([[196, 1], [4, 2]]), abs=1)


def test_duplicates_merge_under_the_surer_class_and_a_flicker_is_no_track():
    tracks = run([[box(0, 0.5, 3), box(3, 1.0, 7)] + [box(500)] * (frame % 2) for frame in range(9)])
    assert tracks[-1][:, [0, 4, 5, SOURCE]].tolist() == [[2, 1, 7, 1]]


def test_the_size_of_a_pixel_does_not_matter():
    frames = np.array([box(0), box(50)])[:, :4] + np.random.default_rng(1).normal(0, 5, (50, 2, 4))
    small, large = np.vstack(run(frames / 1024)), np.vstack(run(frames))
    assert len(large) > 80
    assert small[:, :4] * 1024 == pytest.approx(large[:, :4])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.lists(st.floats() | st.floats(0, 2), min_size=6, max_size=6), max_size=6), max_size=8))
def test_any_numbers_give_finite_tracks(frames):
    for tracks in run(frames, doubt=1.0):
        assert np.isfinite(tracks).all()
        assert len(set(tracks[:, ID])) == len(tracks)


def test_bad_frames_are_refused_and_lose_nothing():
    tracker = Tracker("centres", TrackerSettings(doubt=1.0))
    tracker.update(10.0, [box(0)])
    for stamp, rows in (9.9, []), (np.nan, []), (10.1, [[1, 2]]), (10.1, [box(0)] * 2001):
        with pytest.raises(InputError):
            tracker.update(stamp, rows)
    assert tracker.update(10.1, [box(0)])[:, ID].tolist() == [1]
    assert tracker.update(0.0, [box(0)])[:, ID].tolist() == [2]


def test_transforms_are_interpolated_and_never_extrapolated():
    tree = MovingTree()
    tree.add("laser", Sample(STATIC, "base", (1, 0, 0, 0, 0, 0, 1)))
    tree.add("base", Sample(2.0, "map", (2, 0, 0, 0, 0, 1, 0)))
    tree.add("base", Sample(1.0, "map", (0, 0, 0, 0, 0, 0, 1)))
    assert tree.lookup("map", "/laser", 1.5)[:3, 3] == pytest.approx([1, 1, 0])
    assert tree.lookup("map", "laser", 2.1) is None
    assert tree.lookup("base", "laser", 50.0)[0, 3] == 1


def track(folder, text, *options):
    (folder / "in.txt").write_text(text)
    return CliRunner().invoke(main, ["track", str(folder / "in.txt"), "--out", str(folder / "out.txt"), *options])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy video\nframe,id,x,y,w,h,conf\n" + ROWS + ",,,\n",
        ROWS.replace(",", ";").replace(".", ","),
        ROWS.replace(",", "  "),
        ROWS.replace(",", "\t"),
        ROWS.replace(",", ", ") + "\n# the end\n",
        "".join(reversed(ROWS.splitlines(keepends=True))),
    ],
)
def test_the_command_reads_files_as_people_save_them(tmp_path, text):
    assert "1 tracks from 8" in track(tmp_path, ROWS).output
    expected = (tmp_path / "out.txt").read_text()
    assert np.loadtxt(tmp_path / "out.txt", delimiter=",")[-1, :7] == pytest.approx(
        [8, 1, 18.5, 20, 30, 60, 0.99], 0.02
    )
    assert track(tmp_path, text).exit_code == 0
    assert (tmp_path / "out.txt").read_text() == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no detections"),
        (ROWS + "9,-1,a,2,3,4\n", "line 9"),
        ("1,-1,1,2,3,4\n2,-1,1,2,nan,4", "line 2"),
        ("1.5,-1,1,2,3,4", "not a frame number"),
        ("1,-1,1,2,3", "has 5 values"),
        ("frame,id,x,y,area,ratio\n" + ROWS, "no column for width"),
    ],
)
def test_the_command_refuses_bad_files(tmp_path, text, cause):
    assert cause in track(tmp_path, text).output
    assert not (tmp_path / "out.txt").exists()


def test_swapped_arguments_lose_no_detections(tmp_path):
    track(tmp_path, ROWS)
    tracks = (tmp_path / "out.txt").read_text()
    (tmp_path / "out.txt").write_text(ROWS)
    assert "is now" in track(tmp_path, tracks).output
    assert (tmp_path / "out.txt.1.bak").read_text() == ROWS


def test_scores_out_of_a_hundred_need_saying_so(tmp_path):
    rows = "".join(f"{frame},-1,10,20,30,60,SCORE\n" for frame in range(1, 9))
    assert "--full-score 100" in track(tmp_path, rows.replace("SCORE", "90")).output
    assert not (tmp_path / "out.txt").exists()
    track(tmp_path, rows.replace("SCORE", "90"), "--full-score", "100")
    scaled = (tmp_path / "out.txt").read_text()
    track(tmp_path, rows.replace("SCORE", "0.9"))
    assert (tmp_path / "out.txt").read_text() == scaled != ""


def test_parameters_share_a_file_with_the_localizer_and_are_checked(tmp_path):
    path = tmp_path / "robot.yaml"
    path.write_text("/**:\n  ros__parameters: {map_frame: world, coast: 1, sensors: {imu: {kind: imu}}}")
    assert load_plain(TrackerSettings, [path], "tracker_node")[0] == TrackerSettings(map_frame="world", coast=1.0)
    for overrides, cause in ({"timout": 1}, "Did you mean timeout"), ({"coast": -1}, "coast: -1 is out of range"):
        with pytest.raises(InputError, match=cause):
            load_plain(TrackerSettings, [path], "tracker_node", overrides)


def test_the_page_lists_every_parameter():
    page = (Path(__file__).parents[2] / "docs/tracking.md").read_text()
    assert all(f"| `{name}` |" in page for name in fields_of(TrackerSettings))


@pytest.mark.skipif("KBF_DATA" not in os.environ, reason="KBF_DATA does not name the public data")
@pytest.mark.parametrize("name", ["KITTI-17", "TUD-Campus"])
def test_mot15_is_tracked_better_than_by_sort(name):
    pytest.importorskip("motmetrics", reason="needs requirements/bench.txt")
    from benchmarks.tracking import PUBLISHED_SORT, our_tracks, score

    folder = Path(os.environ["KBF_DATA"], "mot15", name)
    tracks = our_tracks(load_detections(folder / "det/det.txt"))
    mota, switches, _ = score(tracks, np.loadtxt(folder / "gt/gt.txt", delimiter=","))
    assert mota > PUBLISHED_SORT[name][0]
    assert switches <= PUBLISHED_SORT[name][1] / 2
