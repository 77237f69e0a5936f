"""Multilateration, and the geometry that says when it is ambiguous."""

import numpy as np
import pytest
from scipy.optimize import least_squares

from kbf_localization.maps.geometry import Line, points_of, thickness
from kbf_localization.maps.multilateration import Loss, Multilateration

CENTRES, POINT = 6.0 * np.exp(1j * np.arange(12)), 2.0 - 1.5j
CAUCHY = Loss(lambda r, variances: np.log1p(r**2 / variances), lambda r, variances: 1.0 / (1.0 + r**2 / variances))


def ranges(point, centres=CENTRES, rise=2.0):
    return np.hypot(np.abs(point - centres), rise)


def test_the_fit_is_the_weighted_least_squares_one():
    stddevs = np.linspace(0.05, 0.5, len(CENTRES))
    read = np.random.default_rng(0).normal(ranges(POINT), stddevs)
    expected = least_squares(lambda xy: (read - ranges(complex(*xy))) / stddevs, [0.0, 0.0], xtol=1e-12)
    fit = Multilateration(CENTRES, read, 2.0, stddevs**2)
    found, information = fit.solve(fit.candidates([0j]), [1.0] * 20)
    assert found[0] == pytest.approx(expected.x, abs=1e-5)
    assert information[0] == pytest.approx(expected.jac.T @ expected.jac, rel=1e-4)
    assert fit.costs(found)[1][0] == pytest.approx(expected.cost)


def test_a_robust_loss_ignores_long_ranges():
    read = ranges(POINT) + 3.0 * (np.arange(len(CENTRES)) < 2)
    assert abs(Multilateration(CENTRES, read, 2.0, 0.01).nearest(0j, 20) - POINT) > 0.5
    assert abs(Multilateration(CENTRES, read, 2.0, 0.01, CAUCHY).nearest(0j, 20) - POINT) < 0.01


@pytest.mark.parametrize("angle", [0.0, 0.7, np.pi / 2, -2.0])
def test_ranges_from_a_line_also_fit_the_mirror_image(angle):
    centres = 5j + np.arange(8) * np.exp(1j * angle)
    line, fit = Line(centres), Multilateration(centres, ranges(POINT, centres), 2.0)
    image = line.reflect(POINT)
    assert line.holds(centres, aspect=1e-9) and abs(image - POINT) > 1.0
    assert points_of(fit.solve(fit.candidates([POINT + 0.2, image + 0.2]), [1.0] * 20)[0]) == pytest.approx(
        [POINT, image]
    )
    along = np.array([[0.0, 5.0, angle]])
    assert line.reflect_poses(along) == pytest.approx(along)


def test_a_band_has_a_width_and_an_aspect():
    band = (np.array([-10, -10, 10, 10]) + np.array([1j, -1j, 1j, -1j])) * np.exp(0.4j)
    line = Line(band)
    assert line.holds(band, aspect=0.11) and line.holds(band, width=1.1) and not line.holds(band, 0.09, 0.9)
    assert thickness(band.view(float).reshape(-1, 2)) == pytest.approx(2.0)
