"""The contract that every model keeps."""

import importlib
import pkgutil

import numpy as np
import pytest
from transforms3d.euler import euler2mat

from kbf_localization import models
from kbf_localization.core.model import Model
from kbf_localization.filters.kalman import Linear
from kbf_localization.filters.nonlinear import Function
from kbf_localization.models.measurement.acceleration import Acceleration
from kbf_localization.models.measurement.custom import CustomModel
from kbf_localization.models.measurement.offset import OffsetModel
from kbf_localization.models.measurement.pose import PoseModel
from kbf_localization.models.measurement.range_bearing import RangeBearingModel
from kbf_localization.models.measurement.rate import Rate
from kbf_localization.models.motion.constant_twist import ConstantTwist2D
from kbf_localization.models.motion.strapdown import Strapdown
from kbf_localization.simulation.recording import wrapped


def anywhere(model, rng):
    return model, rng.uniform(-2.0, 2.0, model.arity), range(model.arity)


def arc(rng, steered):
    model, arguments, free = anywhere(ConstantTwist2D(rng.uniform(0.001, 0.13), steered), rng)
    arguments[6:8] = rng.uniform(0.8, 1.2, 2)  # the scales
    return model, arguments, free


def placement(rng, axis):
    model = PoseModel()
    model.select(axis)
    model.offset, model.rates, model.gain = rng.uniform(-0.5, 0.5, 3), rng.uniform(-1.0, 1.0, 6), 1.5
    model.reference, model.base_R_map = (euler2mat(*rng.uniform(-0.4, 0.4, 3)).ravel() for _ in range(2))
    model, arguments, free = anywhere(model, rng)
    arguments[3:7] = 0.0
    return model, arguments, free


def sighting(rng, angular, level, planar):
    """Slopes are exact at a zero rotation vector or, for a planar base, along yaw."""
    model = RangeBearingModel(angular)
    model.offset, model.facing = rng.uniform(-0.5, 0.5, 3), euler2mat(*rng.uniform(-0.4, 0.4, 3)).ravel()
    model.level, model.off_axis = level, rng.uniform(0.0, 0.3)
    arguments, free = rng.uniform(-0.1, 0.1, model.arity), range(model.arity)
    direction = rng.uniform(-np.pi, np.pi)
    arguments[6:9], arguments[11] = (6 * np.cos(direction), 6 * np.sin(direction), 2.0), 1.05
    if planar:
        model.rates = rng.uniform(-1.0, 1.0, 6) * [1, 1, 0, 0, 0, 1]
        arguments[3:6], free = (0.0, 0.0, rng.uniform(-np.pi, np.pi)), [k for k in free if k not in (3, 4)]
    else:
        model.rates, model.reference = rng.uniform(-1.0, 1.0, 6), euler2mat(*rng.uniform(-0.4, 0.4, 3)).ravel()
        arguments[[3, 4, 5, 9, 10]] = 0.0
    return model, arguments, free


def through_a_lens(rng):
    model, arguments, free = sighting(rng, True, False, True)
    model.lens = True
    return model, arguments, free


def strapdown(rng):
    model, arguments, free = anywhere(Strapdown(0.1), rng)
    model.halfway, arguments[3:6] = euler2mat(*rng.uniform(-3.0, 3.0, 3)).ravel(), 0.0
    return model, arguments, free


# Each gives a model, arguments for it, and the arguments along which its Jacobian is exact.
CASES = {
    "acceleration-x": lambda rng: anywhere(Acceleration(-1.0, 0.02, 0.3, -0.2), rng),
    "acceleration-y": lambda rng: anywhere(Acceleration(1.0, 0.02, 0.3, -0.2), rng),
    "arc": lambda rng: arc(rng, True),
    "arc-unsteered": lambda rng: arc(rng, False),
    "direct": lambda rng: anywhere(OffsetModel(), rng),
    "function": lambda rng: anywhere(Function("h", lambda x: np.sin(x[:2] * x[2]), None, 3, 2, [1]), rng),
    "lens": through_a_lens,
    "linear": lambda rng: anywhere(Linear(rng.normal(size=(2, 3))), rng),
    **{f"placement-{axis}": lambda rng, axis=axis: placement(rng, axis) for axis in range(6)},
    "rate": lambda rng: anywhere(Rate(0.02, 1.3, 0.4), rng),
    "strapdown": strapdown,
} | {
    f"{measure}-{height}-{base}": lambda rng, flags=(angular, level, planar): sighting(rng, *flags)
    for angular, measure in enumerate(("range", "bearing"))
    for level, height in enumerate(("slant", "level"))
    for planar, base in enumerate(("spatial", "planar"))
}
every_model = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def test_every_model_is_under_contract():
    for module in pkgutil.iter_modules(models.__path__):
        importlib.import_module(f"{models.__name__}.{module.name}")
    assert {type(case(np.random.default_rng(0))[0]) for case in CASES.values()} | {CustomModel} == {
        *Model.__subclasses__(),
        CustomModel,
    }  # a plug-in's own


@every_model
def test_the_jacobian_agrees_with_finite_differences(case):
    rng = np.random.default_rng(1)
    for _ in range(20):
        model, arguments, free = case(rng)
        steps = 1e-6 * np.eye(model.arity)[free]
        changes = np.array([model.at(arguments + step)[0] - model.at(arguments - step)[0] for step in steps])
        np.testing.assert_allclose(model.at(arguments)[1][:, free], wrapped(changes).T / 2e-6, rtol=1e-5, atol=1e-6)


@every_model
def test_a_model_keeps_nothing_from_one_call_to_the_next(case):
    model, arguments, _ = case(np.random.default_rng(2))
    first = model.at(arguments)
    model.at(arguments + 0.3)
    np.testing.assert_equal(model.at(arguments), first)


def test_an_arc_follows_the_circle():
    speed, rate, dt, yaw = 2.0, 1.0, 0.1, 0.7
    end = (1 + 2j) + speed / rate * (np.exp(1j * (yaw + rate * dt)) - np.exp(1j * yaw)) / 1j
    pose, _ = ConstantTwist2D(dt).at([1, 2, yaw, speed, 0, rate, 1, 1, 0, 0, 0, 0])
    assert pose == pytest.approx([end.real, end.imag, yaw + rate * dt], abs=1e-7)


@pytest.mark.parametrize("angular", [False, True])
def test_a_sighting_from_on_top_of_the_landmark_is_finite(angular):
    model = RangeBearingModel(angular)
    value, jacobian = model.at(np.eye(model.arity)[11])
    assert np.isfinite(value).all() and np.isfinite(jacobian).all()


def test_too_few_arguments_are_refused():
    with pytest.raises(ValueError, match="takes 18 arguments, not 3"):
        RangeBearingModel().at([0.0] * 3)
