"""The fault model that all sources share."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbf_localization.sensors.faults import FaultMode, FaultModel


def offset_mode():
    return FaultMode(1e-3, 0.1, 0.0, 3.0, 0.0)


def feed(model, innovations, stddev=0.1):
    for innovation in innovations:
        model.predict(0.1)
        model.weigh(innovation, stddev**2)


@given(st.lists(st.tuples(st.floats(0.0, 1e6), st.floats(-1e4, 1e4), st.floats(1e-8, 1e4)), max_size=30))
def test_the_probabilities_sum_to_one(readings):
    modes = [offset_mode(), FaultMode(0.5, 2.0, -2.0, 0.1, 0.01)]
    model = FaultModel(modes)
    for exposure, innovation, variance in readings:
        model.predict(exposure)
        model.weigh(innovation, variance)
        chances = [model.healthy, *(mode.chance for mode in modes)]
        assert min(chances) >= 0.0 and sum(chances) == pytest.approx(1.0)


@pytest.mark.parametrize("offset", [-4.0, 0.8, 2.0])
def test_an_offset_is_found_measured_and_forgotten(offset):
    noise, mode = np.random.default_rng(0).normal(0.0, 0.1, (3, 100)), offset_mode()
    model = FaultModel([mode])
    feed(model, noise[0])
    assert model.healthy > 0.99
    feed(model, noise[1] + offset)
    assert model.healthy < 0.01 and mode.mean == pytest.approx(offset, abs=0.05)
    feed(model, noise[2])
    assert model.healthy > 0.99


def test_a_wrong_sign_is_told_from_an_offset():
    offset, sign = offset_mode(), FaultMode(1e-3, 0.1, -2.0, 0.1, 0.0)
    model = FaultModel([offset, sign])
    for expected in np.sin(np.linspace(0.0, 6.0, 100)):
        sign.signature = expected
        feed(model, [-2.0 * expected], stddev=0.02)
    assert sign.chance > 0.99


@pytest.mark.parametrize(("change", "stuck"), [(0.0, False), (0.2, False), (2.0, True)])
def test_a_constant_reading_is_stuck_only_if_it_should_have_changed(change, stuck):
    model = FaultModel([])
    assert [model.is_stuck(1.0, expected, 0.1**2) for expected in np.linspace(1.0, 1.0 + change, 50)][-1] == stuck
    assert not model.is_stuck(1.001, 1.0 + change, 0.1**2)
