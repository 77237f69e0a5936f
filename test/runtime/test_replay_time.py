"""Bags whose clocks loop, stop or are far from the stamps."""

import numpy as np
import pytest
from test_replay import START, WIRE, drive, kbf_replay, parameters, rows, summary

DAYS_48 = 48 * 86400


def replayed(folder, messages, *options, more="initial_pose: [0, 0, 0]"):
    folder.mkdir(exist_ok=True)
    bag = WIRE.write_bag(folder / "bag", messages)
    kbf_replay(bag, folder / "out", "--params", parameters(folder, more=more), *options)
    return rows(folder / "out"), [finding["code"] for finding in summary(folder / "out")["findings"]]


def received_later(messages, by):
    return [(topic, name, received + by, values) for topic, name, received, values in messages]


@pytest.mark.parametrize("more", ["initial_pose: [0, 0, 0]", "filter: particle"])
def test_the_second_pass_of_a_recorded_loop_equals_the_first(tmp_path, more):
    table, codes = replayed(tmp_path, received_later(drive(), 100.005) + received_later(drive(), 106.005), more=more)
    (turn,) = np.flatnonzero(np.diff(table["t"]) <= 0)
    first, second = (each[abs(each["t"] - START - 4) < 1.5] for each in np.split(table, [turn + 1]))
    assert codes.count("time_jump") == 1
    assert len(first) == len(second) > 140
    for column in "x", "y", "yaw", "var_x":
        assert second[column] == pytest.approx(first[column], abs=1e-5)


@pytest.mark.parametrize("options", [(), ("--smooth",)])
@pytest.mark.parametrize("gap", [20, 1000])
@pytest.mark.parametrize("offset", [-DAYS_48, DAYS_48])
def test_a_total_gap_in_a_bag_far_from_its_stamps(tmp_path, offset, gap, options):
    """The robot stands still through the gap."""
    messages = list(drive(8))
    before, after = messages[:240], received_later(messages[240:], gap)
    for *_, values in after:
        values["header"]["stamp"]["sec"] += gap
    table, codes = replayed(tmp_path, received_later(before + after, offset), *options)
    assert (np.diff(table["t"]) > 0).all()
    assert table["t"][-1] == pytest.approx(START + 7.95 + gap, abs=0.05)
    assert (table["x"][-1], table["y"][-1]) == pytest.approx((7.95, 0), abs=0.3)
    assert not [code for code in codes if code.startswith(("stamps", "time"))]


def test_a_pause_in_the_playing_of_a_recorded_bag_turns_no_stamp_back(tmp_path):
    messages = list(drive(8))
    table, codes = replayed(tmp_path, received_later(messages[:240], 100) + received_later(messages[240:], 120))
    assert (np.diff(table["t"]) > 0).all()
    assert table["x"][-1] == pytest.approx(7.95, abs=0.1)
    assert "time_jump" not in codes
