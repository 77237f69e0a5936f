"""Files that a release wrote are on robots, so each must open whole in every later one. Never edit them.

They come from simulated drives, and are as written, but for `landmarks`, whose absolute paths were made relative.
`checked.yaml` is from `kbf check --write`, `tuned.yaml` from `kbf tune`, `params.yaml` from `kbf survey` with the
map beside it, and `pose.yaml` from `save_pose`. What they say is read here without the package's own readers.
"""

import csv
from pathlib import Path

import numpy as np
import pytest
import yaml

from kbf_localization.estimator.localizer import OnlineLocalizer
from kbf_localization.io.files import saved_pose
from kbf_localization.io.files.landmarks import load_landmarks
from kbf_localization.io.parameters.load import load_settings
from kbf_localization.runtime.pipeline import Pipeline

RELEASED = Path(__file__).parents[1] / "released"


def each_file(*names):
    paths = sorted(path for name in names for path in RELEASED.glob(f"*/*/{name}"))
    assert paths
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(RELEASED)))


def start(path) -> OnlineLocalizer:
    settings = load_settings(path)
    return Pipeline(settings, load_landmarks(settings.landmarks, settings.datum)).localizer


def plain(value):
    return list(value) if isinstance(value, tuple) else value


@each_file("checked.yaml", "tuned.yaml", "params.yaml")
def test_every_parameter_takes_effect(path):
    written, localizer = yaml.safe_load(path.read_text())["/**"]["ros__parameters"], start(path)
    settings, sensors = localizer.settings, written.pop("sensors")
    if "landmarks" in written:
        written["landmarks"] = str(path.resolve().with_name(written["landmarks"]))
    assert {key: plain(getattr(settings, key)) for key in written} == written
    assert [each.name for each in settings.sensors] == list(sensors)
    for own, found in zip(settings.sensors, localizer.diagnostics(0.0).sensors, strict=True):
        keys = sensors[own.name]
        noise, calibration = keys.pop("noise", {}), keys.pop("calibration", {})
        assert {key: plain(getattr(own, key)) for key in keys} == keys
        assert {name: found.noise[name] for name in noise} == pytest.approx(noise)
        assert {name: found.calibration[name].value for name in calibration} == pytest.approx(calibration)


@each_file("landmarks.csv")
def test_every_landmark_is_read(path):
    rows, landmarks = list(csv.DictReader(path.read_text().splitlines())), load_landmarks(path)
    assert list(landmarks.ids) == [row["id"] for row in rows]
    np.testing.assert_array_equal(landmarks.positions, [[float(row[axis] or "nan") for axis in "xyz"] for row in rows])
    if "stddev" in rows[0]:
        assert landmarks.stddevs.tolist() == [float(row["stddev"]) for row in rows]


@each_file("pose.yaml")
def test_a_saved_pose_resumes_with_every_term(path):
    written, kept = yaml.safe_load(path.read_text()), saved_pose.load(path)
    assert kept.frame == written["frame"]
    assert (kept.pose.tolist(), kept.covariance.tolist()) == (written["pose"], written["covariance"])
    localizer = start(path.with_name("tuned.yaml"))
    localizer.resume(kept)
    diagnostics = localizer.diagnostics(0.0)
    assert diagnostics.datum == written.get("datum")
    for found in diagnostics.sensors:
        means = {name: mean for name, (mean, _) in written["sensors"].pop(found.name)["terms"].items()}
        means.pop("heading_offset", None)  # an IMU picks a new zero each time it is switched on
        assert {name: found.calibration[name].value for name in means} == pytest.approx(means)
    assert not written["sensors"]
