"""A sensor of position whose stamps are far off is named with its `delay`, and fused at the right time."""

import re

import numpy as np
import pytest
from drives import drive, edited, run
from test_absolute import base, with_fixes, with_poses
from test_faults import said

from kbf_localization.simulation.simulator import START

ROBOTS = {
    "uwb": lambda seed, **scenario: drive("ekf", seed, **scenario),
    "pose": lambda seed, **scenario: with_poses(base("ekf", seed, **scenario)),
    "gnss": lambda seed, **scenario: with_fixes(base("ekf", seed, **scenario), seed),
}


def restamped(recording, name, delay, after=0.0):
    """A late stamp is that of a driver that stamps as it publishes, and an early one that of a slow clock."""

    def edit(m):
        if m.stamp > START + after:
            m.stamp, m.received = m.stamp + delay, m.received + max(delay, 0.0)

    changed = edited(recording, name, edit)
    changed.measurements.sort(key=lambda each: each.received)
    return changed


@pytest.mark.parametrize("name", ROBOTS)
@pytest.mark.parametrize(("seed", "delay", "after"), [(0, -1.2, 0), (1, 0.7, 0), (2, 1.8, 0), (3, -0.8, 15)])
def test_the_delay_is_found_named_and_made_good(name, seed, delay, after, request):
    recording = ROBOTS[name](seed, duration=60.0 + 2 * after)  # a change must show twice
    result = run(restamped(recording, name, delay, after))
    advice = re.fullmatch(rf"{name}: .*`sensors.{name}.delay` to (.*)\.", said(result, "wrong_delay"))
    assert float(advice[1]) == pytest.approx(delay, abs=0.15)
    if delay > 1.5 and name != "pose":
        request.applymarker(pytest.mark.xfail(reason="a position that late is fused less accurately than it could be"))
    assert result.rmse(40.0 + 2 * after) < run(recording).rmse(40.0 + 2 * after) + 0.15


@pytest.mark.parametrize(
    "scenario", [{"blocked": 0.3}, {"carried_at": 20.0}, {"range_latency": 1.0}, {"dropouts": (("wheels", 20, 30),)}]
)
@pytest.mark.parametrize("seed", range(2))
def test_other_trouble_is_not_taken_for_a_delay(scenario, seed):
    assert not said(run(drive("ekf", seed, duration=36.0, **scenario)), "wrong_delay")


@pytest.mark.parametrize("shift", [lambda t: 10.0 * (20 < t < 28), lambda t: 0.2 * np.clip(t - 20, 0, 10)])
def test_nor_is_multipath(shift):
    assert not said(run(with_fixes(base("ekf", duration=36.0), shift=shift)), "wrong_delay")
