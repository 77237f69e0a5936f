"""Counting and placing targets."""

import math
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.targets import WARG_GROUPS, clutter, fit_fixes, geodetic, scene, site, warg_fit, worst_error
from kbf_localization.errors import InputError
from kbf_localization.mapping.targets import MAX_LABELS, TargetWorker
from kbf_localization.settings.targets import TargetSettings


def blobs(*groups, **parameters):
    """Each group is x, stddev, count and optionally a label."""
    worker, random = TargetWorker(TargetSettings(**parameters)), np.random.default_rng(0)
    for middle, stddev, count, *label in groups:
        for x, y in random.normal((middle, 0.0), stddev, (count, 2)).tolist():
            worker.add_point(x, y, math.nan, *label)
    return worker.fit()


def middles(fit):
    return [round(each.position[0]) for each in fit.targets]


@pytest.mark.parametrize("seed", range(8))
def test_scenes_anywhere_on_earth(seed):
    centres, points = scene(seed)
    assert worst_error(fit_fixes(geodetic(points, site(seed))), geodetic(centres, site(seed))) < 0.5
    assert not fit_fixes(geodetic(clutter(seed), site(seed))).targets


@pytest.mark.skipif("KBF_DATA" not in os.environ, reason="KBF_DATA does not name the public data")
@pytest.mark.parametrize("name", WARG_GROUPS)
def test_real_flights(name):
    (target,) = warg_fit(Path(os.environ["KBF_DATA"]), name).targets
    assert math.dist(target.position[:2], WARG_GROUPS[name]) < 0.5


def test_a_wild_first_fix_does_not_bend_the_map():
    centres, points = scene(3)
    fixes = np.vstack([[0.0, 0.0], geodetic(points, (43.0, -80.0))])
    assert worst_error(fit_fixes(fixes), geodetic(centres, (43.0, -80.0))) < 0.5


def test_the_covariance_is_that_of_the_detections():
    (target,) = blobs((0, (0.9, 0.3), 2000)).targets
    assert np.sqrt(target.covariance.diagonal()) == pytest.approx([0.9, 0.3], rel=0.06)


def test_each_threshold_drops_its_own():
    groups = (0, 0.3, 600), (30, 0.3, 20), (60, 3.0, 300), (90, 0.3, 7)
    fit = blobs(*groups)
    assert middles(fit) == [0]
    assert "min_weight_ratio" in str(fit.notes) and "max_stddev" in str(fit.notes)
    assert middles(blobs(*groups, min_weight_ratio=0.0)) == [0, 30]
    assert middles(blobs(*groups, min_weight_ratio=0.0, min_points=5)) == [0, 30, 90]
    assert middles(blobs(*groups, max_stddev=4.0))[:2] == pytest.approx([0, 60], abs=1)


@pytest.mark.parametrize("shape", ["full", "tied", "diag", "spherical"])
@pytest.mark.parametrize("start", ["kmeans", "k-means++", "random_from_data"])
def test_other_mixtures(shape, start):
    assert middles(blobs((0, 0.5, 90), (8, 0.5, 50), covariance_type=shape, initialization=start)) == [0, 8]


def test_labels_stay_apart_in_one_place():
    assert [each.id for each in blobs((0, 0.5, 50, "red"), (0, 0.5, 50, "blue")).targets] == ["blue_1", "red_1"]


def test_memory_is_bounded_and_early_targets_are_kept():
    fit = blobs((0, 0.5, 1000), (20, 0.5, 3000), max_detections=200)
    assert len(fit.points[""]) == 200
    assert middles(fit) == [20, 0]
    with pytest.raises(InputError, match="labels"):
        blobs(*((0, 1, 1, str(label)) for label in range(MAX_LABELS + 1)))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.tuples(st.floats(-1e8, 1e8), st.floats(-1e8, 1e8), st.integers(1, 30)), max_size=5))
def test_repeated_points_anywhere_give_sound_targets(piles):
    worker = TargetWorker()
    for x, y, count in piles:
        for _ in range(count):
            worker.add_point(x, y)
    for target in worker.fit().targets:
        assert np.linalg.eigvalsh(target.covariance)[0] > 0.0
        assert min(math.dist(target.position[:2], pile[:2]) for pile in piles) < 5.0


def test_labels_that_look_alike_are_one_or_are_reported():
    fit = blobs((0, 0.5, 30, "ros\u00e9"), (0, 0.5, 30, "rose\u0301"), (0, 0.5, 30, "ROS\u00c9"))
    assert len(fit.targets) == 2
    assert "spell them alike" in fit.notes[0]
