from dataclasses import replace

import numpy as np
import pytest
from drives import drive, every_filter, every_kalman_filter, run, with_sensor

from kbf_localization.maps.landmarks import Landmarks

TERMS = [
    ("wheels", "speed_scale"),
    ("wheels", "yaw_rate_scale"),
    ("imu", "gyro_bias"),
    ("uwb", "range_scale"),
    ("uwb", "range_bias"),
]


@every_filter
@pytest.mark.parametrize("seed", range(3))
def test_calibration_is_learned_to_within_its_stated_error(filter, seed):
    recording = drive(filter, seed, duration=120.0)
    result = run(recording, rate=1.0)
    for sensor, name in TERMS:
        term = result.sensor(sensor).calibration[name]
        assert term.learned, name
        assert term.value == pytest.approx(recording.calibration[name], abs=3.5 * term.stddev), name


@every_filter
def test_bearings_show_the_angle_between_heading_and_travel(filter):
    recording = drive(filter, bearings=True, travel_angle=0.05)
    term = run(recording).sensor("wheels").calibration["travel_angle"]
    assert term.learned and term.value == pytest.approx(recording.calibration["travel_angle"], abs=0.015)


@every_filter
def test_each_landmarks_bias_is_learned(filter):
    recording = drive(filter, duration=180.0, anchors=8, anchor_bias=0.1)
    terms = run(recording, rate=1.0).sensor("uwb").calibration
    pairs = [
        (terms[f"bias/{name}"].value, recording.calibration[f"anchor_bias.{name}"]) for name in recording.landmarks.ids
    ]
    assert np.corrcoef(np.transpose(pairs))[0, 1] > 0.8


@every_filter
@pytest.mark.parametrize(
    ("scenario", "priors"),
    [
        ({"range_rate": 0.0, "imu_rate": 0.0}, {"speed_scale": 1.0, "yaw_rate_scale": 1.0, "travel_angle": 0.0}),
        ({"range_rate": 0.0}, {"speed_scale": 1.0, "travel_angle": 0.0}),
        ({"speed": 0.0, "quiet_at_rest": False}, {"speed_scale": 1.0, "yaw_rate_scale": 1.0, "travel_angle": 0.0}),
    ],
    ids=["wheels", "wheels+imu", "parked"],
)
def test_what_cannot_be_observed_keeps_its_prior(filter, scenario, priors):
    terms = run(drive(filter, **scenario)).sensor("wheels").calibration
    for name, prior in priors.items():
        assert not terms[name].learned, name
        assert terms[name].value == pytest.approx(prior, abs=0.005), name


@every_filter
def test_learning_can_be_turned_off(filter):
    sensor = run(with_sensor(drive(filter), "uwb", learn=False, stddev=0.25)).sensor("uwb")
    assert sensor.noise["range"] == pytest.approx(0.25)
    assert sensor.calibration["range_scale"].value == 1.0
    assert not any(term.learned for term in sensor.calibration.values())


@every_kalman_filter
def test_the_state_does_not_grow_with_the_map(filter):
    def state_size(count):
        """Every range is to the next of `count` landmarks, which stand where the six anchors do."""
        recording = drive(filter, duration=30.0, anchor_bias=0.0)
        for number, each in enumerate(each for each in recording.measurements if each.landmark):
            each.landmark = str(number % count)
        landmarks = Landmarks(tuple(map(str, range(count))), np.resize(recording.landmarks.positions, (count, 3)))
        result = run(replace(recording, landmarks=landmarks))
        assert result.rmse() < 0.15
        return result.localizer.estimator.state.size

    assert state_size(10_000) == state_size(60) < 120


def test_calibration_does_not_run_away_on_a_steady_circle():
    rates = {"imu_rate": 10.0, "odometry_rate": 10.0, "range_rate": 10.0, "truth_rate": 2.0}
    result = run(drive("ekf", duration=5400.0, circling=0.2, speed=0.6, **rates), rate=0.1)
    for name in ("speed_scale", "yaw_rate_scale"):
        term = result.sensor("wheels").calibration[name]
        assert abs(term.value - result.recording.calibration[name]) < 3.0 * term.stddev


def test_wheels_that_are_silent_teach_no_scale():
    recording = drive("ekf", imu_rate=0.0, dropouts=(("wheels", 0.0, 59.0),))
    terms = run(recording).sensor("wheels").calibration
    assert [terms[name].value for name in ("speed_scale", "yaw_rate_scale")] == pytest.approx([1.0, 1.0], abs=0.02)
