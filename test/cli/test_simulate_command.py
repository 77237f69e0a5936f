import json
import shlex
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from rosbags.highlevel import AnyReader

from benchmarks.accuracy import read_estimates, score
from kbf_localization.cli import main
from kbf_localization.io.bag_writer import write_recording
from kbf_localization.io.files.landmarks import load_landmarks
from kbf_localization.io.parameters.load import load_settings
from kbf_localization.simulation import SCENARIOS, Scenario, simulate


def read(bag):
    topics = {}
    with AnyReader([bag]) as reader:
        for connection, received, data in reader.messages():
            topics.setdefault(connection.topic, []).append((received, reader.deserialize(data, connection.msgtype)))
    return topics


@pytest.mark.parametrize("bearings", [False, True])
def test_the_files_hold_the_recording(tmp_path, bearings):
    recording = simulate(Scenario(duration=4.0, bearings=bearings))
    write_recording(recording, tmp_path)
    settings = load_settings(tmp_path / "params.yaml")
    assert replace(settings, landmarks=None) == recording.settings
    assert np.array_equal(load_landmarks(settings.landmarks).positions, recording.landmarks.positions)

    topics = read(tmp_path / "bag")
    assert topics["/ground_truth"][-1][1].pose.position.x == recording.truth[-1, 1]
    last = {}
    for index, sensor in enumerate(settings.sensors):
        own = [measurement for measurement in recording.measurements if measurement.sensor == index]
        assert [received / 1e9 for received, _ in topics[f"/{sensor.topic}"]] == pytest.approx(
            [measurement.received for measurement in own], abs=1e-9, rel=0
        )
        message = topics[f"/{sensor.topic}"][-1][1]
        assert message.header.stamp.sec + message.header.stamp.nanosec / 1e9 == pytest.approx(own[-1].stamp, abs=1e-9)
        last[sensor.kind] = message, own[-1]
    message, true = last["odometry"]
    assert (message.twist.twist.linear.x, message.twist.covariance[35]) == (true.values[0], true.variances[5])
    message, true = last["imu"]
    assert (message.angular_velocity.z, message.orientation.w) == (true.values[5], true.values[12])
    message, true = last["range"]
    assert message.range == pytest.approx(true.values[0])
    assert (message.id if bearings else message.header.frame_id) == true.landmark
    assert not bearings or message.bearing == true.values[1]


def test_the_same_seed_writes_the_same_bag_over_an_earlier_one(tmp_path):
    def run(seed):
        result = CliRunner().invoke(main, ["simulate", "ranges-only", "--seed", seed, "--out", str(tmp_path)])
        assert result.exit_code == 0, result.output
        return (tmp_path / "bag/bag.mcap").read_bytes()

    assert run("1") != run("2") == run("2")


def test_a_robots_own_bag_is_kept_whole(tmp_path, capsys):
    real = {"metadata.yaml": "mine", "run_0.mcap": "a day's driving"}
    (tmp_path / "bag").mkdir()
    for name, text in real.items():
        (tmp_path / "bag" / name).write_text(text)
    write_recording(simulate(Scenario(duration=1.0)), tmp_path)
    assert {path.name: path.read_text() for path in (tmp_path / "bag.1.bak").iterdir()} == real
    assert sorted(path.name for path in (tmp_path / "bag").iterdir()) == ["bag.mcap", "metadata.yaml"]
    assert str(tmp_path / "bag.1.bak") in capsys.readouterr().out


@pytest.mark.parametrize("name", ["landmarks.csv", "params.yaml", "bag/metadata.yaml", "bag/bag.mcap"])
def test_only_the_edited_part_of_a_simulation_is_kept(tmp_path, name):
    for seed, scenario in enumerate(["hall", "dead-reckoning", "flight"]):  # the second leaves the landmarks be
        write_recording(simulate(replace(SCENARIOS[scenario], duration=1.0), seed), tmp_path)
    edited = (tmp_path / name).read_bytes() + b"# mine\n"
    (tmp_path / name).write_bytes(edited)
    write_recording(simulate(Scenario(duration=1.0)), tmp_path)
    (kept,) = tmp_path.glob("*.bak")
    assert (kept / name.partition("/")[2]).read_bytes() == edited


def test_the_next_command_can_be_pasted(tmp_path):
    output = CliRunner().invoke(main, ["simulate", "ranges-only", "--out", str(tmp_path / "a b")]).output
    assert shlex.split(output.partition("Next:")[2])[2] == str(tmp_path / "a b/bag")


def test_an_unknown_scenario_lists_the_known(tmp_path):
    result = CliRunner().invoke(main, ["simulate", "hal", "--out", str(tmp_path / "out")])
    assert result.exit_code == 2
    assert "ranges-only" in result.output
    assert not (tmp_path / "out").exists()


def test_demo_scores_a_simulated_drive_and_writes_the_report(tmp_path):
    result = CliRunner().invoke(main, ["demo", "--out", str(tmp_path)])
    assert result.exit_code == 0, result.output
    truth = json.loads((tmp_path / "summary.json").read_text())["truth"]
    assert truth["rmse"] < 0.1
    assert f"{truth['rmse']:.3f} m" in result.output
    assert f"{truth['rmse']:.3f} m" in (tmp_path / "report.html").read_text(encoding="utf-8")

    # The benchmark's scorer shares no code with the streaming one.
    rows = read_estimates(tmp_path / "estimate.csv")
    true = simulate(SCENARIOS["hall"]).truth
    expected = score(rows, true[(true[:, 0] >= rows[0, 0]) & (true[:, 0] <= rows[-1, 0])], settling=0.0)
    assert (truth["rmse"], truth["coverage"]) == pytest.approx(expected, rel=5e-3)
