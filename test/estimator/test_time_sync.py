import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbf_localization.estimator.time_sync.sync import FUSE, JUMPED, TimeSync
from kbf_localization.records.measurement import Measurement
from kbf_localization.settings.schema import SensorSettings, Settings

WALL, DAY = 1.7e9, 86400.0
RATES = [(50, 20, 10), (1, 1, 1), (1000, 1), (10,)]


def make_clock(count=3, **first):
    keys = [first, *[{}] * (count - 1)]
    sensors = (SensorSettings(name=f"s{i}", kind="imu", topic=f"topic{i}", **keys[i]) for i in range(count))
    return TimeSync(Settings(sensors=tuple(sensors)))


def ticks(rates=RATES[0], duration=15):
    """(time, sensor) in order; sensor 0 speaks first."""
    return sorted(((k + 0.1 + 0.01 * i) / hz, i) for i, hz in enumerate(rates) for k in range(duration * hz))


def align(clock, messages):
    """The fusing time of each (sensor, stamp, received), and the indices at which the clock restarted."""
    times, restarts = [], []
    for index, message in enumerate(messages):
        measurement = Measurement(*message)
        if clock.align(measurement) != FUSE:
            restarts.append(index)
        times.append(measurement.stamp)
    return times, restarts


def stamps(messages):
    return [stamp for _, stamp, _ in messages]


def codes(clock):
    return [(finding.source, finding.code) for finding in clock.findings()]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from([*RATES[:2], (200, 1), (10,)]),
    st.sampled_from([0.0, WALL]),
    st.sampled_from([0.0, 48 * DAY, -48 * DAY]),
    st.sampled_from([0.0, 0.3, 1.9, 5.0]),
    st.integers(0, 999),
)
def test_healthy_stamps_pass_bit_for_bit_in_any_order(rates, start, skew, lateness, seed):
    rng = random.Random(seed)
    messages = [(i, start + t, start + t + skew + rng.uniform(0, lateness)) for t, i in ticks(rates, 30)]
    messages.sort(key=lambda message: message[2])
    clock = make_clock(len(rates))
    assert align(clock, messages) == (stamps(messages), [])
    assert lateness > 2 or not clock.findings()


def test_delay_and_receipt_settings():
    assert align(make_clock(delay=0.25), [(0, 100.0, 100.1)])[0] == [99.75]
    clock = make_clock(stamp="receipt", delay=0.25)
    assert align(clock, [(0, 7.0, 100.0), (1, math.nan, 100.5), (2, 100.25, 100.75)]) == ([99.75, 100.5, 100.25], [])
    assert [clock.delay(i) for i in range(3)] == [None, None, 0.5]
    assert clock.stamp(101.2345) == 101.2345
    assert not clock.findings()


def test_a_simulation_may_start_at_zero():
    messages = [(i, k / 10, k / 10 + 0.01) for k in range(50) for i in (0, 1, 1, 1, 2)]
    assert align(make_clock(), messages) == (stamps(messages), [])


BAD_STAMPS = {
    "zero": (lambda t: 0.0, "stamps_frozen", "every stamp is 0."),
    "boot": (lambda t: 12.0 + t, "stamps_offset", "behind"),
    "day": (lambda t: WALL + DAY + t, "stamps_offset", "86400.0 s (1.0 days) ahead"),
    "seconds": (lambda t: WALL + 5.0 + t, "stamps_offset", "5.0 s ahead"),
}


@pytest.mark.parametrize("fault", BAD_STAMPS)
@pytest.mark.parametrize("rates", RATES[:3])
@pytest.mark.parametrize("bad", [0, 1])
def test_a_sensor_on_another_clock_is_named_and_fused_on_receipt(fault, rates, bad):
    wrong, code, words = BAD_STAMPS[fault]
    messages = [(i, wrong(t) if i == bad else WALL + t, WALL + t) for t, i in ticks(rates)]
    clock = make_clock(len(rates))
    times, restarts = align(clock, messages)
    first_good = next(index for index, message in enumerate(messages) if message[0] != bad)
    assert restarts == ([first_good] if first_good and fault != "zero" else [])
    assert times[first_good:] == [received for _, _, received in messages[first_good:]]
    assert codes(clock) == [(f"s{bad}", code)]
    assert all(part in clock.findings()[0].message for part in (f"topic{bad}", words, "stamp: receipt"))


@pytest.mark.parametrize("fault", ["zero", "boot", "day"])
@pytest.mark.parametrize("bad", [0, 2])
def test_the_odd_sensor_is_outvoted_when_none_agrees_with_receipt(fault, bad):
    wrong = BAD_STAMPS[fault][0]
    messages = [(i, wrong(t) if i == bad else WALL + t, WALL + 48 * DAY + t) for t, i in ticks()]
    clock = make_clock()
    times, restarts = align(clock, messages)
    assert len(restarts) <= 1
    assert times[50:] == pytest.approx([WALL + t for t, _ in ticks()[50:]], rel=0, abs=1e-5)
    assert [source for source, _ in codes(clock)] == [f"s{bad}"]


@pytest.mark.parametrize("skew", [48 * DAY, -48 * DAY])
@pytest.mark.parametrize("headerless", [0, 1])
def test_a_headerless_sensor_joins_a_header_clock_far_from_receipt(skew, headerless):
    messages = [(i, math.nan if i == headerless else WALL + t, WALL + skew + t) for t, i in ticks()]
    clock = make_clock()
    times, restarts = align(clock, messages)
    assert restarts == ([1] if headerless == 0 else [])
    assert times[1:] == pytest.approx([WALL + t for t, _ in ticks()[1:]], rel=0, abs=1e-5)
    assert clock.stamp(WALL + skew + 15.5) == pytest.approx(WALL + 15.5, rel=0, abs=1e-5)
    assert not clock.findings()


@pytest.mark.parametrize("rates", RATES)
@pytest.mark.parametrize("skew", [0.0, 48 * DAY])
@pytest.mark.parametrize("error", [DAY, 3.0, 1e300, -60.0, -WALL])
def test_one_stray_stamp_moves_nothing(rates, skew, error):
    messages = [(i, WALL + t, WALL + skew + t) for t, i in ticks(rates)]
    expected, middle = stamps(messages), len(messages) // 2
    sensor, stamp, received = messages[middle]
    messages[middle] = (sensor, stamp + error, received)
    expected[middle] = pytest.approx(stamp, rel=0, abs=1e-5) if error > 0 else stamp + error
    clock = make_clock(len(rates))
    assert align(clock, messages) == (expected, [])
    assert codes(clock) == [(f"s{sensor}", "stamps_stray")]


@pytest.mark.parametrize("rates", RATES)
@pytest.mark.parametrize("skew", [0.0, 48 * DAY])
@pytest.mark.parametrize("error", [DAY, -DAY])
def test_a_stray_first_stamp_is_soon_given_up(rates, skew, error):
    messages = [(i, WALL + t + error * (n == 0), WALL + skew + t) for n, (t, i) in enumerate(ticks(rates))]
    clock = make_clock(len(rates))
    times, (restart,) = align(clock, messages)
    assert ticks(rates)[restart][0] < 3.5 if skew else restart == 1
    assert times[restart:] == stamps(messages[restart:])
    assert not clock.findings()


@pytest.mark.parametrize("skew", [0.0, 48 * DAY])
@pytest.mark.parametrize("headerless", [None, 0, 1])
def test_a_loop_on_simulated_time_repeats_the_first_pass(skew, headerless):
    messages = [(i, math.nan if i == headerless else t, skew + t) for t, i in ticks()]
    clock = make_clock()
    first, early = align(clock, messages)
    for _ in range(2):
        assert align(clock, messages) == (first, [0, *early])
    assert codes(clock) == [("filter", "time_jump")]
    assert clock.jumps == 2


@pytest.mark.parametrize("rates", RATES)
@pytest.mark.parametrize("start", [0.0, WALL - 48 * DAY, WALL])
def test_a_loop_on_wall_time_is_one_jump(rates, start):
    clock = make_clock(len(rates))
    for lap in range(3):
        messages = [(i, start + t, WALL + 15 * lap + t) for t, i in ticks(rates)]
        times, restarts = align(clock, messages)
        assert times == stamps(messages)
        assert len(restarts) == (lap > 0)
        assert all(ticks(rates)[index][0] < (0.5 if min(rates) > 1 else 2.5) for index in restarts)
    assert codes(clock) == [("filter", "time_jump")]


@pytest.mark.parametrize("receive_clock", ["wall", "simulated", "simulated, and stale too"])
@pytest.mark.parametrize("places", [(0, 1), (1, 3, 5), (10, 40, 60)])
def test_stragglers_from_before_a_reset_are_too_old_and_no_second_jump(receive_clock, places):
    before, after = (WALL, WALL + 15) if receive_clock == "wall" else (0.0, 0.0)
    clock = make_clock()
    align(clock, [(i, t, before + t) for t, i in ticks()])
    messages = [(i, t, after + t) for t, i in ticks()]
    for place in places:
        messages.insert(place, (place % 3, 15.0, 15.0 if "stale" in receive_clock else messages[place][2]))
    times, (restart,) = align(clock, messages)
    assert receive_clock == "wall" or restart == min(set(range(9)) - set(places))
    for index in range(restart, len(messages)):
        assert times[index] < -2.0 if index in places else times[index] == messages[index][1]
    assert codes(clock) == [("filter", "time_jump")]


@pytest.mark.parametrize("rates", [*RATES[:3], (1, 1000)])
def test_one_sensor_that_reboots_is_not_a_jump(rates):
    messages = [(i, t - 5 if i == 0 and t > 5 else WALL + t, WALL + t) for t, i in ticks(rates)]
    clock = make_clock(len(rates))
    times, restarts = align(clock, messages)
    assert not restarts
    assert all(time == received for time, (_, _, received) in zip(times, messages, strict=True) if received > WALL + 8)
    assert codes(clock) == [("s0", "stamps_offset")]


@pytest.mark.parametrize("rates", [(50, 20), (1, 20), (1000, 20)])
@pytest.mark.parametrize("pace", [0.1, 0.5, 2.0, 10.0])
def test_a_bag_at_its_own_pace_on_wall_time(rates, pace):
    events = ticks(rates, 30)
    messages = [(i, math.nan if i else 500 + t, WALL + t / pace) for t, i in events]
    clock = make_clock(2)
    times, _ = align(clock, messages)
    half = len(events) // 2
    assert times[half:] == pytest.approx([500 + t for t, _ in events[half:]], rel=0, abs=1e-3)
    assert not clock.findings()
    assert not clock.jumps


@pytest.mark.parametrize("pause", [1.0, 60.0])
@pytest.mark.parametrize("resume", [5.0, 5.004])
def test_a_paused_bag_carries_on_where_it_stopped(pause, resume):
    messages = [(i, math.nan if i == 1 else 500 + t, WALL + t + pause * (t > resume)) for t, i in ticks()]
    clock = make_clock()
    times, restarts = align(clock, messages)
    assert not restarts
    for time, (t, i) in zip(times, ticks(), strict=True):
        assert time == (pytest.approx(500 + t, abs=1.01 if 5 < t < 7 else 1e-3) if i == 1 else 500 + t)
    assert clock.stamp(WALL + 1000) < 518
    assert not clock.findings()


@pytest.mark.parametrize("skew", [0.0, 48 * DAY])
def test_a_gap_a_backlog_and_a_receive_clock_set_back_change_no_stamp(skew):
    gap = [(i, t + 60 * (t > 5), skew + t + 60 * (t > 5)) for t, i in ticks()]
    backlog = [(i, t, skew + (max(t, 20 + t / 10) if i == 0 and t > 5 else t)) for t, i in ticks(duration=30)]
    set_back = [(i, t, skew + t - 100 * (t > 5)) for t, i in ticks()]
    for messages in (gap, sorted(backlog, key=lambda message: message[2]), set_back):
        assert align(make_clock(), messages) == (stamps(messages), [])


def test_a_skip_forward_in_a_bag_is_followed():
    messages = [(i, t + 600 * (t > 5), WALL + t) for t, i in ticks()]
    clock = make_clock()
    times, restarts = align(clock, messages)
    assert (times[450:], restarts) == (stamps(messages[450:]), [])
    assert not clock.findings()


def test_a_sensor_slower_than_the_window_keeps_its_stamps_and_is_named():
    messages = [(i, WALL + t - 4 * (i == 1), WALL + t) for t, i in ticks()]
    clock = make_clock()
    assert align(clock, messages) == (stamps(messages), [])
    assert codes(clock) == [("s1", "stamps_late")]
    assert clock.delay(1) == pytest.approx(4.0)


def test_stamps_that_freeze_give_way_to_receipt():
    messages = [(i, WALL + (min(t, 5) if i == 0 else t), WALL + t) for t, i in ticks()]
    clock = make_clock()
    assert align(clock, messages)[0][600:] == [received for _, _, received in messages[600:]]
    assert codes(clock) == [("s0", "stamps_frozen")]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 2), st.floats(-1e10, 1e10) | st.just(math.nan), st.floats(0, 100))))
def test_any_stamps_give_a_finite_time(messages):
    clock = make_clock()
    for message in messages:
        measurement = Measurement(*message)
        assert clock.align(measurement) in (FUSE, JUMPED)
        assert math.isfinite(measurement.stamp + clock.stamp(message[2]))
    assert all(finding.message for finding in clock.findings())
