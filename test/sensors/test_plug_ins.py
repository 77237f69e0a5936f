"""Kinds that other packages add."""

import json
import math
import re
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from drives import drive, every_filter, every_kalman_filter, numbers, run
from wire import ENCODINGS, Wire, header

from kbf_localization.cli import check, replay, tune
from kbf_localization.errors import InputError
from kbf_localization.estimator.estimator import Estimator
from kbf_localization.estimator.smoothing.spool import Spool
from kbf_localization.io.bags.reader import Bag
from kbf_localization.io.parameters.load import flatten, load_settings, parse_settings
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import Measurement
from kbf_localization.registry import IMU, Kind
from kbf_localization.runtime.pipeline import Pipeline
from kbf_localization.runtime.recording import read_drive
from kbf_localization.settings import plug_ins
from kbf_localization.settings.keys import keys_of
from kbf_localization.settings.schema import SensorSettings, parameter
from kbf_localization.simulation import SCENARIOS, simulate
from kbf_localization.simulation.recording import in_arrival_order

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/adding_a_sensor.md").read_text()
PRESSURE, SCAN = "sensor_msgs/msg/FluidPressure", "sensor_msgs/msg/LaserScan"
BEACONS = ((-5.0, -5.0), (30.0, 2.0), (8.0, 25.0))


class Beacons:
    def predict(self, state):
        return [math.hypot(state.x - x, state.y - y) for x, y in BEACONS]


class BeaconsWithSlopes(Beacons):
    def jacobian(self, state):
        pairs = zip(BEACONS, self.predict(state), strict=True)
        return [{"x": (state.x - x) / distance, "y": (state.y - y) / distance} for (x, y), distance in pairs]


class Compass:
    def predict(self, state):
        return state.yaw + state.offset


class Doppler:
    def predict(self, state):
        return state.vy


@dataclass
class Wall:
    distance: "float" = parameter(5.0, "From the origin.", range=(0.0, 100.0))  # noqa: RUF009 (it gives a field)

    def measure(self, ranges):
        return ranges.min() if len(ranges) else math.nan

    def predict(self, state):
        return self.distance - state.x


def ranging(model):
    return Kind(model=model, values=("a", "b", "c"), noise=dict.fromkeys("abc", 0.3), ties_to_map=True)


def plain(predict, **more):
    model = type("Model", (), {"predict": staticmethod(predict)})
    return Kind(**{"model": model, "values": ("u",), "noise": {"u": 1.0}} | more)


WALL = Kind(model=Wall, values=("gap",), noise={"gap": 0.01}, array="ranges", messages={SCAN: {"ranges": "ranges"}})


@pytest.fixture
def offer(tmp_path, monkeypatch):
    """Installs a kind as `mine`, as pip would leave it."""

    def offer(kind, target=f"{__name__}:OFFERED", package="mine"):
        monkeypatch.setattr(sys.modules[__name__], "OFFERED", kind, raising=False)
        (folder := tmp_path / package / f"{package}-1.dist-info").mkdir(parents=True, exist_ok=True)
        (folder / "METADATA").write_text(f"Name: {package}\nVersion: 1\n")
        (folder / "entry_points.txt").write_text(f"[{plug_ins.GROUP}]\nmine = {target}\n")
        monkeypatch.syspath_prepend(folder.parent)
        plug_ins._load.cache_clear()
        keys_of.cache_clear()

    return offer


def with_mine(recording, read, stddev, latency=0.0, **keys):
    """Adds noisy readings of `read(x, y, yaw)` at 10 Hz."""
    truth, rng, number = recording.truth, np.random.default_rng(1), len(recording.settings.sensors)
    rows = truth[np.searchsorted(truth[:, 0], np.arange(truth[0, 0] + 0.1, truth[-1, 0] - 1.0, 0.1))]
    added = [
        Measurement(number, t, t + latency).put(0, rng.normal(read(x, y, yaw), stddev).tolist())
        for t, x, y, *_, yaw in rows.tolist()
    ]
    sensors = (*recording.settings.sensors, SensorSettings(name="mine", kind="mine", topic="mine", **keys))
    return replace(recording, measurements=in_arrival_order(recording.measurements, added)).with_settings(
        sensors=sensors
    )


def beacons_from_an_arm(filter, latency=0.0):
    def read(x, y, yaw):
        return [math.dist((x + 0.8 * math.cos(yaw), y + 0.8 * math.sin(yaw)), beacon) for beacon in BEACONS]

    recording = drive(filter, range_rate=0.0, initial_pose=True)
    return with_mine(recording, read, 0.05, latency, mount=(0.8, 0, 0, 0, 0, 0))


@every_filter
def test_a_plain_model_tracks_from_its_mount_and_learns_its_noise(offer, filter):
    offer(ranging(Beacons))
    result = run(beacons_from_an_arm(filter))
    assert result.estimates[-1].status == "tracking"
    assert result.rmse() < 0.04 and result.nees(10.0) < 2.0
    assert result.sensor("mine").noise == pytest.approx(dict.fromkeys("abc", 0.05), rel=0.25)


def test_a_jacobian_is_optional(offer):
    poses = []
    for model in (Beacons, BeaconsWithSlopes):
        offer(ranging(model))
        poses.append(run(beacons_from_an_arm("ekf")).poses)
    np.testing.assert_allclose(*poses, atol=1e-6)


@every_kalman_filter
def test_late_readings_are_fused_at_their_stamps(offer, filter):
    offer(ranging(Beacons))
    prompt, late = (run(beacons_from_an_arm(filter, latency)) for latency in (0.0, 0.4))
    np.testing.assert_allclose(numbers(late.estimates[-1])[:43], numbers(prompt.estimates[-1])[:43], atol=1e-6)


@every_kalman_filter
@pytest.mark.parametrize("motion", ["planar", "spatial"])
def test_an_angle_wraps_and_its_calibration_is_learned(offer, filter, motion):
    offer(Kind(model=Compass, values=("yaw",), noise={"yaw": 0.05}, calibration={"offset": (0.0, 1.0, 0.0)}))
    level_flight = simulate(replace(SCENARIOS["flight"], duration=20.0, tumbling=0.0), 0).with_settings(filter=filter)
    recording = level_flight if motion == "spatial" else drive(filter, duration=40.0)
    sensor = run(with_mine(recording, lambda x, y, yaw: [math.remainder(yaw + 2.0, math.tau)], 0.02)).sensor("mine")
    assert sensor.calibration["offset"].value == pytest.approx(2.0, abs=0.06) and sensor.fused > 100
    assert sensor.dropped.keys() <= {"no pose yet"}


@pytest.mark.parametrize("motion", ["planar", "spatial"])
def test_the_state_has_the_twist_of_the_sensor_itself(offer, motion):
    """It sits 1 m to the left and faces right, so its y is forward, and on the inside of a left turn."""
    offer(Kind(model=Doppler, values=("speed",), noise={"speed": 0.05}))
    recording = drive("ekf", duration=20.0, circling=0.3, speed=1.0, range_rate=0.0).with_settings(motion=motion)
    recording = with_mine(recording, lambda *_: [0.7], 0.05, mount=(0, 1.0, 0, 0, 0, -math.pi / 2))
    result = run(recording)
    assert result.sensor("mine").noise["speed"] < 0.07
    assert np.mean([each.twist[0] for each in result.estimates[-25:]]) == pytest.approx(1.0, abs=0.02)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_an_array_is_decoded_kept_and_fused(offer, tmp_path, encoding):
    offer(WALL)
    scans = [[], [9.0, 2.0, np.inf], np.linspace(2.0, 30.0, 5000)] * 4
    rows = [("/scan", SCAN, 9.0 + k / 9, {"header": header(9.0 + k / 9), "ranges": s}) for k, s in enumerate(scans)]
    path = Wire(encoding).write_bag(tmp_path / ("scan.bag" if encoding == "ros1" else "scan"), rows)
    sensors = {"s": {"kind": "mine", "topic": "scan", "distance": 2.5}}
    settings = parse_settings({"sensors": sensors, "initial_pose": [0, 0, 0], "initial_pose_stddev": [1, 1, 1]})
    with Bag(path) as bag:
        kept = read_drive(bag, settings, Landmarks())
    localizer = kept.localizer(settings)
    for k in (1, 0, 3, 2, 5, 4, 11, 7):
        assert np.array_equal(kept.measurements[k].copy().array, np.float32(scans[k]))
        localizer.add(kept.measurements[k])
        localizer.estimate(10.3)
    assert localizer.estimator.state.x[0] == pytest.approx(0.5, abs=0.01)
    assert localizer.describe_sensors()[0].dropped == {"not a number": 2}


def test_a_spool_keeps_arrays_among_measurements_that_have_none():
    spool, arrays = Spool(Measurement), [None, [1.5, 2.5], None, [], [3.0]]
    for numbers_given in arrays:
        (each := Measurement(0, 1.0, 1.0)).array = numbers_given
        spool.append(each)
        assert spool[0].array is None
    assert [None if each.array is None else each.array.tolist() for each in spool] == arrays
    with pytest.raises(ValueError, match="read-only"):
        spool[1].array[0] = 0.0


def test_own_keys_are_checked_and_shown_as_parameters(offer):
    offer(WALL)
    settings = parse_settings({"sensors": {"s": {"kind": "Mine", "topic": "t", "distance": "7"}}})
    assert flatten(settings)["sensors.s.distance"] == 7.0 and parse_settings(flatten(settings)).sensors[0].options
    faults = {"distance": "distance: 101 is out of range", "distanse": "Did you mean distance", "timeout": "not mine"}
    for key, message in faults.items():
        with pytest.raises(InputError, match=message):
            parse_settings({"sensors": {"s": {"kind": "mine", "topic": "t", key: 101}}})
    with pytest.raises(InputError, match="Did you mean mine"):
        parse_settings({"sensors": {"s": {"kind": "mien", "topic": "t"}}})


@dataclass
class Clashing(Doppler):
    delay: float = 0.0


class WrongSlopes(Doppler):
    def jacobian(self, state):
        return {"speed": 1.0}


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (Doppler, "is a type, not a kbf_localization.registry.Kind. Correct or reinstall mine"),
        (Kind(values=("u",)), "has no `model`"),
        (plain(print, values="pressure"), "needs a tuple"),
        (plain(print, noise={}), "no positive standard deviation for u"),
        (plain(print, calibration={"bias": 0.1}), r"bias as \(mean, stddev, walk\)"),
        (plain(print, calibration={"z": (0, 1, 0)}), "name of an axis"),
        (plain(print, array="ranges"), "no method `measure`"),
        (plain(print, model=Clashing), "`delay`, which is a key of all sensors"),
        (plain(print, model=WrongSlopes), "`jacobian` names speed"),
        (plain(lambda state: state.height), r"AttributeError at .*test_plug_ins.py:\d+: .*height"),
        (plain(lambda state: (1.0, 2.0)), "2 results for 1 values"),
        (plain(lambda state: None), "sensors.s: the model of mine raised TypeError"),
        (ranging(Beacons), "cannot find it. Set `initial_pose`"),
    ],
)
def test_a_broken_kind_says_what_is_wrong(offer, kind, message):
    offer(kind)
    with pytest.raises(InputError, match=message):
        Estimator(parse_settings({"sensors": {"s": {"kind": "mine", "topic": "t"}}}), Landmarks())


def test_a_package_that_cannot_be_imported_or_has_a_rival_harms_only_its_own_kind(offer):
    sensors = {"sensors": {"s": {"kind": "mine", "topic": "t"}}}
    offer(None, "no_such_module:KIND")
    with pytest.raises(InputError, match=r"sensors\.s\.kind: no_such_module:KIND, .* cannot be imported .*mine"):
        parse_settings(sensors)
    offer(WALL, package="rival")
    with pytest.raises(InputError, match="both offer the kind mine"):
        parse_settings(sensors)
    Pipeline(parse_settings({"sensors": {"s": {"kind": "imu", "topic": "t"}}}), Landmarks())


@every_kalman_filter
@pytest.mark.parametrize(
    ("predict", "reason"),
    [(lambda _: 1 / 0, "ZeroDivisionError at .*plug_ins"), (lambda _: math.nan, "no number")],
)
def test_a_model_that_fails_later_loses_only_its_readings(offer, filter, predict, reason):
    offer(plain(predict))
    result = run(with_mine(drive(filter, duration=15.0), lambda *_: [1.0], 0.1))
    assert result.rmse() < 0.12 and result.sensor("mine").fused == 0
    assert any(re.search(reason, each) for each in result.sensor("mine").dropped)


def test_the_page_shows_the_example_whole_and_it_is_short():
    texts = [(ROOT / "examples/barometer" / name).read_text() for name in ("kbf_barometer.py", "pyproject.toml")]
    assert all(text in PAGE for text in texts) and "".join(texts).count("\n") < 40


def test_the_barometer_is_checked_smoothed_reported_and_tuned(barometer, tmp_path):
    """A lift, of which an IMU alone would soon lose the height."""
    rng, rows, rate = np.random.default_rng(0), [], 2 * math.pi / 15

    def height(t):
        return 2.0 * (1.0 - np.cos(rate * t))

    for k in range(450):
        t, at = k / 10, 100.0 + k / 10
        force = {"z": 9.80665 + 2.0 * rate**2 * math.cos(rate * t) + rng.normal(0.02, 0.05)}
        pressure = 96000.0 * math.exp(-(height(t) + 0.1) / (29.27 * 298.15)) + rng.normal(0.0, 1.5)
        rows.append(("/imu", IMU, at, {"header": header(at, "base_link"), "linear_acceleration": force}))
        rows.append(("/pressure", PRESSURE, at + 0.01, {"header": header(at), "fluid_pressure": pressure}))
    bag, params = Wire().write_bag(tmp_path / "bag", rows), tmp_path / "robot.yaml"
    sensors = {"imu": {"kind": "imu", "topic": "imu"}} | yaml.safe_load(re.search(r"```yaml\n(.*)\n", PAGE)[1])
    params.write_text(yaml.safe_dump({"/**": {"ros__parameters": {"motion": "spatial", "sensors": sensors}}}))

    def kbf(module, *arguments):
        result = CliRunner().invoke(module.command, [str(each) for each in (bag, "--params", *arguments)])
        assert result.exit_code == 0, (result.output, result.exception)
        return result.output

    assert "baro: barometer on pressure, 450 readings" in kbf(check, params)
    errors = []
    for name, flags in ("live", []), ("smooth", ["--smooth"]):
        kbf(replay, params, "--out", tmp_path / name, *flags)
        table = np.genfromtxt(tmp_path / name / "estimate.csv", delimiter=",", names=True)
        errors.append(np.std(table["z"] - height(table["t"] - 100.0)))
        summary = json.dumps(json.loads((tmp_path / name / "summary.json").read_text())["sensors"])
        report = (tmp_path / name / "report.html").read_text()
        assert all("ground_pressure" in text and "baro" in text for text in (summary, report))
    assert errors[1] < 0.7 * errors[0] and errors[0] < 0.1
    kbf(tune, params, "--out", tmp_path / "tuned.yaml")
    tuned = next(each for each in load_settings(tmp_path / "tuned.yaml").sensors if each.name == "baro")
    assert tuned.stddev == pytest.approx(1.5, rel=0.2) and tuned.options == (("temperature", 25.0),)
    assert dict(tuned.calibration)["ground_pressure"] == pytest.approx(96000.0, abs=5.0)
