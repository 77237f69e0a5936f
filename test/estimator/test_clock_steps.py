"""A clock step is not a jump of the pose."""

import numpy as np
import pytest
from drives import drive

from benchmarks.finding import start
from kbf_localization.records.diagnostics import OK
from kbf_localization.simulation.simulator import START


def ending(recording, step):
    """The last estimate and the warnings, where the clock of the whole robot is set by `step` after 10 s."""
    localizer, warnings = start(recording), set()
    for number, measurement in enumerate(each.copy() for each in recording.measurements):
        measurement.stamp += step * (measurement.received > START + 10.0)
        measurement.received += step * (measurement.received > START + 10.0)
        localizer.add(measurement)
        if number % 10 == 0:
            localizer.estimate(measurement.received)
            warnings |= {each.code for each in localizer.findings(measurement.received) if each.level > OK}
    return localizer.estimate(measurement.received), warnings


@pytest.mark.parametrize("step", [-1.8, -1.0, -0.3, 0.3, 1.0, 5.0])
@pytest.mark.parametrize("scenario", [{"circling": 0.2}, {"circling": 0.0}, {"circling": 0.3, "imu_rate": 0.0}])
def test_dead_reckoning_goes_on_as_if_the_clock_had_not_been_set(step, scenario):
    recording = drive("ekf", duration=12.0, range_rate=0.0, **scenario)
    (expected, _), (estimate, warnings) = ending(recording, 0.0), ending(recording, step)
    assert estimate.stamp == pytest.approx(expected.stamp + step, abs=0.05)
    assert np.linalg.norm(np.subtract(estimate.pose, expected.pose)) < 0.15
    assert warnings <= {"silent"}
