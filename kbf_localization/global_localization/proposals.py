"""First guesses at the pose, drawn from what was measured rather than from the whole map.

Sampling from the sensor model is that of Thrun, Burgard and Fox, Probabilistic Robotics, section 6.6.
"""

import numpy as np
from numpy.typing import NDArray

from kbf_localization.core.angles import wrapped
from kbf_localization.core.arrays import Array
from kbf_localization.global_localization.observation_window import (
    HEIGHT_SPREAD,
    RECENT,
    UNIDENTIFIED,
    WindowLikelihood,
)
from kbf_localization.maps.geometry import points_of, sighted_point
from kbf_localization.models.priors import USUAL_HEIGHT

MOST_PARTNERS = 1000  # landmarks that are tried for a second sighting, which bounds the memory


def propose(observations: WindowLikelihood, count: int, rng: np.random.Generator) -> Array:
    """Particles on the ring that a range draws round its landmark, where a bearing or a second ring says.

    As in RANSAC, each uses as few sightings as fix a pose, so every story of which ones are wrong gets some.
    """
    table, marks = observations.table, observations.landmarks
    first, second = rng.integers(max(0, len(table) - RECENT), len(table), (2, count))
    drawn = np.array([first, second, rng.integers(0, min(RECENT, len(table)), count)])  # the third is an old one
    unnamed = table.landmark[drawn] == UNIDENTIFIED
    landmarks = np.where(unnamed, rng.integers(0, len(marks), drawn.shape), table.landmark[drawn])
    common = rng.standard_normal(count)
    z = observations.lifted * (USUAL_HEIGHT + HEIGHT_SPREAD * rng.standard_cauchy(count))
    radii = observations.flat_range(drawn, marks[landmarks, 2] - z) - common * np.sqrt(table.common[drawn])
    radii += np.sqrt(observations.white + observations.shared)[drawn] * rng.standard_normal(drawn.shape)
    points, sensors = points_of(marks)[landmarks], observations.sensors[drawn]

    def crossing(yaw: Array) -> Array:
        centres = points - sensors * np.exp(1j * yaw)
        return centres[0] + radii[0] * np.exp(1j * direction(centres[1] - centres[0], radii[0], radii[1], sides[0]))

    sides = rng.uniform(-np.pi, np.pi, (3, count))
    yaw = direction(points[2] - crossing(sides[2]), np.abs(sensors[2]), radii[2], sides[1]) - np.angle(sensors[2])
    base = crossing(yaw)
    bearing = table.bearing[first] + observations.turns[first]
    pointing = np.isfinite(bearing)
    yaw[pointing] = (np.angle(points[0] - base) - bearing)[pointing]
    if (paired := unnamed[0] & pointing).any() and len(marks) > 1:
        yaw[paired] = pair_up(observations, first[paired], landmarks[0, paired], rng)
    base[pointing] = (sighted_point(points[0], -radii[0], yaw + bearing) - sensors[0] * np.exp(1j * yaw))[pointing]
    return np.column_stack([base.real, base.imag, wrapped(yaw), common, z][: 4 + observations.lifted])


def direction(target: Array, reach: Array, gap: Array, otherwise: Array) -> Array:
    """In which to go `reach` so as to be `gap` from the `target`, by the law of cosines.

    The random angle `otherwise` picks one of the two by its sign, and stands in where there is none.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        angle = np.arccos((np.abs(target) ** 2 + reach**2 - gap**2) / (2.0 * np.abs(target) * reach))
    return np.where(np.isnan(angle), otherwise, np.angle(target) + np.copysign(angle, otherwise))


def pair_up(
    observations: WindowLikelihood, observation: NDArray[np.intp], landmark: NDArray[np.intp], rng: np.random.Generator
) -> Array:
    """Headings that lay a second sighting on a landmark at the right distance from the first one's."""
    points, marks = observations.sensors + observations.reaches(), points_of(observations.landmarks)
    second = rng.choice(np.flatnonzero(observations.with_bearing)[-RECENT:], len(observation))
    gap = points[second] - points[observation]
    others = marks[rng.permutation(len(marks))[:MOST_PARTNERS]] - marks[landmark, None]
    blur = np.sqrt(observations.white[second] + observations.white[observation])
    mismatch = np.abs(np.abs(others) - np.abs(gap)[:, None]) + blur[:, None] * rng.random(others.shape)
    partner = others[np.arange(len(observation)), np.argmin(mismatch, axis=1)]
    return np.where(np.abs(gap) > blur, np.angle(partner * np.conj(gap)), rng.uniform(-np.pi, np.pi, len(observation)))
