"""A fix or a pose that repeats exactly is ignored while the base moves, and believed while it stands."""

import pytest
from drives import edited, every_kalman_filter, run
from test_absolute import base, with_fixes, with_poses
from test_faults import said

from kbf_localization.records.measurement import POSITION
from kbf_localization.simulation.simulator import START

every_kind = pytest.mark.parametrize(("name", "add", "limit"), [("gnss", with_fixes, 0.8), ("pose", with_poses, 0.2)])


def frozen(recording, name, first, last):
    held = []

    def freeze(each):
        if first < each.stamp - START < last:
            held.append(each.values[POSITION : POSITION + 7])
            each.put(POSITION, held[0])

    return edited(recording, name, freeze)


@every_kalman_filter
@every_kind
def test_it_is_ignored_until_it_changes(filter, name, add, limit):
    result = run(frozen(add(base(filter, stop_share=0.0)), name, 30.0, 50.0))
    assert result.rmse(20.0) < limit and result.sensor(name).dropped["frozen"]
    assert result.estimates[-1].status == "tracking" and not said(result, "frozen_pose")


@every_kind
@pytest.mark.parametrize("speed", [0.0, 1.2])
def test_it_is_named_only_if_the_base_moves(name, add, limit, speed):
    result = run(frozen(add(base("ekf", speed=speed, quiet_at_rest=False)), name, 40.0, 99.0))
    assert said(result, "frozen_pose").startswith(name) == (speed > 0.0)
