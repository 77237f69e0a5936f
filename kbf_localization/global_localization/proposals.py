"""First guesses at the pose, drawn from what was measured rather than from the whole map.

Sampling from the sensor model is that of Thrun, Burgard and Fox, Probabilistic Robotics, section 6.6.
"""

import numpy as np
from numpy.typing import NDArray

from kbf_localization.core.arrays import Array
from kbf_localization.global_localization.observation_window import RECENT, UNIDENTIFIED, USUAL_HEIGHT, WindowLikelihood
from kbf_localization.maps.geometry import points_of, sighted_point
from kbf_localization.maps.multilateration import Multilateration

TRILATERATED_SHARE = 0.1


def propose(observations: WindowLikelihood, spread_out: bool, count: int, rng: np.random.Generator) -> Array:
    """Particles on the ring that each range draws round its landmark, and where the rings meet.

    They meet in one place only if the landmarks are `spread_out`.
    """
    table, marks = observations.table, observations.landmarks
    observation = rng.integers(max(0, len(table) - RECENT), len(table), count)
    unnamed = table.landmark[observation] == UNIDENTIFIED
    landmark = np.where(unnamed, rng.integers(0, len(marks), count), table.landmark[observation])
    stddev = np.sqrt(observations.white[observation] + table.shared[observation])
    common = rng.standard_normal(count)
    z = observations.lifted * (
        USUAL_HEIGHT
        + rng.standard_normal(count) * np.where(rng.random(count) < 0.8, 1.5, 0.4 * table.range[observation])
    )
    radius = observations.flat_range(observation, marks[landmark, 2] - z) - common * np.sqrt(table.common[observation])
    radius += stddev * rng.standard_normal(count)
    toward = rng.uniform(-np.pi, np.pi, count)
    bearing = table.bearing[observation] + observations.turns[observation]
    paired = unnamed & np.isfinite(bearing)
    if paired.any() and len(marks) > 1:
        toward[paired] = pair_up(observations, observation[paired], landmark[paired], rng) + bearing[paired]
    yaw = np.where(np.isfinite(bearing), toward - bearing, rng.uniform(-np.pi, np.pi, count))
    sensor = sighted_point(points_of(marks[landmark]), -radius, toward)
    if spread_out:
        met, some = trilaterate(observations), int(TRILATERATED_SHARE * count)
        sensor[:some] = met + stddev[:some] * (rng.standard_normal(some) + 1j * rng.standard_normal(some))
    base = sensor - observations.sensors[observation] * np.exp(1j * yaw)
    return np.column_stack([base.real, base.imag, yaw, common, z][: 4 + observations.lifted])


def pair_up(
    observations: WindowLikelihood, observation: NDArray[np.intp], landmark: NDArray[np.intp], rng: np.random.Generator
) -> Array:
    """Headings that lay a second sighting on a landmark at the right distance from the first one's."""
    points, marks = observations.sensors + observations.reaches(), points_of(observations.landmarks)
    second = rng.choice(np.flatnonzero(observations.with_bearing)[-RECENT:], len(observation))
    gap = points[second] - points[observation]
    others = marks[rng.permutation(len(marks))[:1000]] - marks[landmark, None]
    mismatch = np.abs(np.abs(others) - np.abs(gap)[:, None]) + 0.3 * rng.random(others.shape)
    partner = others[np.arange(len(observation)), np.argmin(mismatch, axis=1)]
    return np.where(np.abs(gap) > 0.5, np.angle(partner * np.conj(gap)), rng.uniform(-np.pi, np.pi, len(observation)))


def trilaterate(observations: WindowLikelihood) -> complex:
    """Where the latest ranges meet."""
    latest = {int(landmark): k for k, landmark in enumerate(observations.table.landmark) if landmark != UNIDENTIFIED}
    marks = observations.landmarks[list(latest)]
    anchors, ranges = points_of(marks), observations.flat_range(np.array(list(latest.values())), marks[:, 2])
    return Multilateration(anchors, ranges).nearest(anchors.mean(), steps=8)
