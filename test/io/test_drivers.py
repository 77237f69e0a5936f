"""Each layout of range message from a bag: by its own mapping, and by the one that `kbf check` proposes."""

import math

import pytest
from click.testing import CliRunner
from range_drivers import LANDMARKS, POSE, drivers, wire
from wire import ODOMETRY, TF, link, odometry

from kbf_localization.cli import main
from kbf_localization.io.files.landmarks import load_landmarks
from kbf_localization.io.parameters.load import load_settings
from kbf_localization.runtime.pipeline import Pipeline
from kbf_localization.runtime.replay import replay
from kbf_localization.settings.schema import SensorSettings, Settings

TIMES = [100 + 0.2 * step for step in range(15)]
EVERY_STEP = [drivers(at) for at in TIMES]
WIRE = wire()


@pytest.fixture(params=EVERY_STEP[0])
def driver(request, tmp_path):
    camera = link("base_link", "camera_optical", rotation=(-0.5, 0.5, -0.5, 0.5))
    rows = [("/tf_static", TF, TIMES[0], {"transforms": [camera]})]
    for at, step in zip(TIMES, EVERY_STEP, strict=True):
        rows.append(("/odom", ODOMETRY, at, odometry(at)))
        rows += [(topic, kind, at, values) for topic, kind, values in step[request.param].messages]
    WIRE.write_bag(tmp_path / "bag", rows)
    (tmp_path / "landmarks.csv").write_text(LANDMARKS)
    return EVERY_STEP[0][request.param]


def error_of(folder, sensors):
    """From a start that is 0.4 m out, which only the ranges can correct."""
    start = (POSE[0] + 0.3, POSE[1] - 0.3, 0.0)
    settings = Settings(sensors=tuple(sensors), rate=5, initial_pose=start, initial_pose_stddev=(0.5, 0.5, 0.05))
    estimates = []
    replay(Pipeline(settings, load_landmarks(folder / "landmarks.csv")), folder / "bag", write=estimates.append)
    return math.dist(estimates[-1].pose[:2], POSE[:2])


def bound(driver):
    """Each sensor has a bias of its own, which a robot that stands still cannot tell from its position."""
    return 0.03 if len(driver.sensors) == 1 else 0.1


def test_its_mapping_fixes_the_position(driver, tmp_path):
    wheels = SensorSettings(name="wheels", kind="odometry", topic="odom")
    assert error_of(tmp_path, [wheels, *driver.sensors]) < bound(driver)


def test_the_proposed_mapping_fixes_the_position(driver, tmp_path):
    files = [tmp_path / "bag", "--landmarks", tmp_path / "landmarks.csv", "--write", tmp_path / "params.yaml"]
    result = CliRunner().invoke(main, ["check", *map(str, files)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    sensors = load_settings(tmp_path / "params.yaml").sensors
    assert len(sensors) == 1 + len(driver.sensors)
    assert error_of(tmp_path, sensors) < bound(driver)
