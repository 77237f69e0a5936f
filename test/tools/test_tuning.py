from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from drives import drive, edited, every_filter, run, with_sensor
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.finding import start
from benchmarks.tuning import UNTOLD, delay_errors, noise_ratios
from kbf_localization.cli import main
from kbf_localization.errors import InputError
from kbf_localization.io.bag_writer import BAG, PARAMETERS, write_recording
from kbf_localization.io.parameters.load import flatten, load_layers, load_settings, parse_settings
from kbf_localization.maps.geodetic import Earth
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import FIX_STATUS, POSITION, Measurement
from kbf_localization.runtime.pipeline import Pipeline
from kbf_localization.runtime.recording import Drive, on_one_clock
from kbf_localization.settings.schema import SensorSettings
from kbf_localization.simulation import simulate
from kbf_localization.simulation.recording import in_arrival_order
from kbf_localization.tools.tune.passes import Pass
from kbf_localization.tools.tune.tuner import tune

SHORT = replace(UNTOLD, duration=40.0, imu_rate=0.0, odometry_rate=20.0, truth_rate=5.0)


def tuned(recording, reference=None):
    loaded = Drive(recording.landmarks, start(recording).mounts, recording.measurements)
    return tune(loaded, recording.settings, reference)


def kbf_tune(folder, out, params=PARAMETERS):
    arguments = ["tune", folder / BAG, "--params", folder / params, "--out", out]
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuning")
    write_recording(simulate(replace(SHORT, range_delay=0.2, bearings=True)), folder)
    return folder


def test_noise_and_delays_of_either_sign_are_recovered():
    scenario = replace(UNTOLD, duration=120.0, odometry_rate=25.0, bearings=True, odometry_delay=0.12, imu_delay=0.3)
    tuning = tuned(simulate(scenario, 1))
    assert list(noise_ratios(scenario, tuning.settings).values()) == pytest.approx([1.0] * 5, abs=0.2)
    assert list(delay_errors(scenario, tuning.settings).values()) == pytest.approx([0.0, 0.0], abs=0.01)
    assert tuning.reference == "uwb"
    assert min(sensor.delay for sensor in tuning.settings.sensors) == 0.0


def test_the_reference_can_be_chosen():
    recording = simulate(replace(SHORT, range_delay=0.2, bearings=True))
    delays = {sensor.name: sensor.delay for sensor in tuned(recording, "uwb").settings.sensors}
    assert delays == {"uwb": 0.0, "wheels": pytest.approx(-0.2, abs=0.03)}
    with pytest.raises(InputError, match="no sensor"):
        tuned(recording, "lidar")


def test_a_parked_drive_reveals_no_delay_scale_or_noise():
    tuning = tuned(simulate(replace(SHORT, imu_rate=40.0, speed=0.0, range_delay=0.2, imu_delay=0.1)))
    learned = {sensor.name: found for sensor, found in zip(tuning.settings.sensors, tuning.learned, strict=True)}
    assert {"stddev", "speed_scale"} <= set(learned["wheels"].hidden)
    assert "delay" in learned["imu"].hidden and "delay" in learned["uwb"].hidden
    assert "gyro_bias" in learned["imu"].calibration
    assert all(sensor.delay == 0.0 and sensor.stddev is None for sensor in tuning.settings.sensors)


def test_a_straight_drive_does_not_reveal_the_gyros_delay():
    recording = simulate(replace(SHORT, imu_rate=40.0, circling=1e-6, speed=0.2, imu_delay=0.2))
    tuning = tuned(recording)
    assert "delay" in tuning.learned[[sensor.kind for sensor in recording.settings.sensors].index("imu")].hidden


def test_the_last_part_is_not_fitted():
    recording = simulate(SHORT)

    def spoil(measurement):
        if measurement.received > recording.measurements[-1].received - 10.0:
            measurement.put(0, [measurement.values[0] + 0.2])

    assert tuned(edited(recording, "uwb", spoil)).settings == tuned(recording).settings


def test_a_jump_in_time_leaves_the_longest_stretch():
    recording = simulate(SHORT)
    looped = recording.measurements + recording.measurements[:500]
    assert list(on_one_clock(looped, recording.settings).originals()) == recording.measurements


@settings(derandomize=True, max_examples=30, deadline=None)
@given(square=st.floats(0.0, 12.0), log_density=st.floats(-10.0, 10.0))
def test_rejecting_a_residual_earns_nothing(square, log_density):
    def outcome(log_likelihood, fused):
        sums = (np.array([[1.0, each]]) for each in (log_likelihood, fused, 100 - fused))
        return Pass(two_sensors, [], *sums)

    two_sensors = simulate(replace(SHORT, duration=1.0)).settings
    others = 99 * (log_density - 0.5)
    kept = outcome(others + log_density - square / 2, 100)
    assert outcome(others, 99).score(kept) <= kept.score(kept) + 1e-9


def test_the_command_writes_a_commented_file_that_works_from_elsewhere(folder, tmp_path):
    original = (folder / PARAMETERS).read_text()
    (folder / "ros.yaml").write_text(original.replace("    sensors:", "    use_sim_time: true\n    sensors:"))
    out = tmp_path / "deep" / "tuned.yaml"
    result = kbf_tune(folder, out, "ros.yaml")
    assert result.exit_code == 0, result.output
    assert "log-likelihood" in result.output and "RMSE" in result.output
    assert "# Fitted." in out.read_text() and "differences between delays" in out.read_text()
    written, ros_values = load_layers([out])
    assert written.sensors[1].delay == pytest.approx(0.2, abs=0.03)
    assert str(ros_values["use_sim_time"]).lower() == "true"
    assert parse_settings(flatten(written)) == written
    replay = ["replay", folder / BAG, "--params", out, "--no-report", "--out", tmp_path / "result"]
    assert CliRunner().invoke(main, list(map(str, replay))).exit_code == 0

    (folder / "blind.yaml").write_text(original.replace("ground_truth:", "# ground_truth:"))
    result = kbf_tune(folder, out, "blind.yaml")
    assert result.exit_code == 0 and "RMSE" not in result.output
    assert load_settings(out).sensors == written.sensors
    assert "written over" in kbf_tune(folder, out, out).output


def test_the_command_writes_over_no_file_of_the_users(folder, tmp_path):
    (tmp_path / "link.yaml").symlink_to(folder / PARAMETERS)
    for out in folder / PARAMETERS, folder / "landmarks.csv", tmp_path / "link.yaml":
        before = out.read_bytes()
        assert "written over" in kbf_tune(folder, out).output
        assert out.read_bytes() == before


def test_too_short_a_drive_is_refused():
    with pytest.raises(InputError, match="too little"):
        tuned(simulate(replace(SHORT, duration=5.0)))


def test_given_values_are_where_learning_starts():
    recording = drive("ekf", duration=1.0)
    name = f"bias/{recording.landmarks.ids[0]}"
    given_values = {"calibration": (("range_bias", 0.3), (name, -0.1)), "noise": (("range_drift", 0.07),)}
    sensor = start(with_sensor(recording, "uwb", **given_values)).diagnostics(0.0).sensors[-1]
    assert (sensor.calibration["range_bias"].value, sensor.calibration[name].value) == (0.3, -0.1)
    assert sensor.calibration["range_bias"].stddev > 0.0
    assert sensor.noise["range_drift"] == pytest.approx(0.07)


@every_filter
def test_given_calibration_is_constant_when_nothing_is_learned(filter):
    recording = with_sensor(drive(filter, duration=25.0, range_bias=0.5, anchor_bias=0.4), "uwb", learn=False)
    true = {
        name.replace("anchor_bias.", "bias/"): value
        for name, value in recording.calibration.items()
        if name.startswith(("range_", "anchor_"))
    }
    result = run(with_sensor(recording, "uwb", calibration=tuple(true.items())))
    assert {name: term.value for name, term in result.sensor("uwb").calibration.items()} == pytest.approx(true)
    assert result.rmse() < 0.4 * run(recording).rmse()


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"calibration": (("sped_scale", 1.0),)}, "Did you mean speed_scale"),
        ({"calibration": (("speed_scale", 0.0),)}, "near 1"),
        ({"noise": (("vx_slip_per_meter", 0.1),)}, "Did you mean vx_slip_per_metre"),
        ({"noise": (("vx", 0.1),)}, "stddev"),
        ({"noise": (("vx_slip_per_metre", 0.1),), "learn": False}, "no effect"),
    ],
)
def test_bad_given_values_are_refused(changes, advice):
    recording = with_sensor(drive("ekf", duration=1.0), "wheels", **changes)
    with pytest.raises(InputError, match=advice):
        Pipeline(recording.settings, recording.landmarks)


def test_with_map_landmarks_the_trial_has_the_map_of_the_fitted_part():
    recording = simulate(replace(SHORT, duration=150.0, range_delay=0.2))
    unmapped = Drive(Landmarks(), start(recording).mounts, recording.measurements)
    tuning = tune(unmapped, replace(recording.settings, landmarks=None, map_landmarks=True))
    ranges = tuning.after.sensors[-1]
    assert ranges.fused > 0.9 * ranges.received
    assert tuning.settings.sensors[-1].delay == pytest.approx(0.2, abs=0.03)


def outdoors(altitude, first_status):
    """Wheels and a receiver with no datum. The drive starts at the origin, as the first fix with a status does."""
    recording = simulate(replace(SHORT, range_rate=0.0))
    truth, earth = recording.truth.copy(), Earth((48.0, 11.0, 500.0))
    truth[:, 1:3] -= truth[0, 1:3]
    fixes, truths = [], []
    for t, x, y, *_ in truth.tolist():
        fixes.append(Measurement(1, t, t).put(POSITION, [*earth.from_map(x, y, 0.0)[:2], altitude], [0.01] * 3))
        truths.append(Measurement(-1, t, t).put(POSITION, [x, y, 0.0]))
    early = truth[0, 0] - 0.1
    fixes.insert(0, fixes[0].copy() if first_status >= 0 else Measurement(1, early, early).put(POSITION, [47.0, 9.0]))
    fixes[0].put(FIX_STATUS, [first_status])
    sensors = (*recording.settings.sensors, SensorSettings(name="gps", kind="gnss", topic="fix"))
    measurements = in_arrival_order(recording.measurements, fixes)
    loaded = Drive(Landmarks(), start(recording).mounts | {1: np.eye(4)}, measurements, truths)
    return loaded, replace(recording.settings, sensors=sensors, initial_pose=None, landmarks=None)


@pytest.mark.parametrize(("altitude", "first_status"), [(500.0, 0), (np.nan, 0), (500.0, -1)])
def test_with_no_datum_the_held_out_part_has_the_origin_of_the_first_fix(altitude, first_status):
    loaded, settings = outdoors(altitude, first_status)
    tuning, told = tune(loaded, settings), tune(loaded, replace(settings, datum=(48.0, 11.0, 500.0)))
    assert tuning.before.rmse == pytest.approx(told.before.rmse, abs=0.01)
    assert max(tuning.before.rmse, tuning.after.rmse) < 0.3
    assert tuning.settings.datum is None


def test_the_held_out_part_starts_at_the_height_that_the_fitted_part_reached():
    recording = simulate(replace(SHORT, imu_rate=40.0, range_rate=0.0))
    x, y, yaw = recording.settings.initial_pose
    upstairs = replace(recording.settings, motion="spatial", initial_pose=(x, y, 8.0, 0.0, 0.0, yaw))
    truths = [Measurement(-1, t, t).put(POSITION, [x, y, 8.0]) for t, x, y, *_ in recording.truth.tolist()]
    loaded = Drive(recording.landmarks, start(recording).mounts, recording.measurements, truths)
    assert tune(loaded, upstairs).before.rmse < 1.5
