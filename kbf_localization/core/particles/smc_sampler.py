"""Draws particles from a sharp likelihood L with several peaks, through the tempered targets L^β, with β from 0 to 1.

Del Moral, Doucet and Jasra, Sequential Monte Carlo Samplers (2006). The moves are differential evolution (ter Braak,
2006).
"""

from collections.abc import Callable

import numpy as np

from kbf_localization.core.angles import wrapped
from kbf_localization.core.arrays import Array
from kbf_localization.core.particles.resampling import resample

KEPT_SHARE = 0.35  # effective sample size after each stage
MOST_STAGES = 16


def smc_sample(
    particles: Array,
    log_likelihood: Callable[[Array], Array],
    angle: int,
    reflect: Callable[[Array], Array] | None,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Equally weighted particles and their log-likelihoods, from rough proposals. Column `angle` wraps.

    The likelihood is brought in by stages, each as far as the effective sample size allows. After each
    resampling, Metropolis moves give the copies lives of their own, so no peak is lost to impoverishment.
    `reflect` is a near symmetry, if there is one: moves along it keep twin peaks at their right weights.
    """
    scores, power = log_likelihood(particles), 0.0
    for stage in range(MOST_STAGES):
        step = 1.0 - power if stage == MOST_STAGES - 1 else largest_step(scores, 1.0 - power)
        power += step
        drawn = resample(np.exp(step * (scores - scores.max())), len(particles), rng)
        particles, scores = particles[drawn], scores[drawn]
        done = power > 1.0 - 1e-9
        for move in range(4 if done else 2):
            moved = propose(particles, angle, rng)
            if reflect is not None and move % 2 == 0:
                flipped = rng.random(len(particles)) < 0.5
                moved[flipped] = reflect(particles[flipped])
            moved_scores = log_likelihood(moved)
            accepted = np.log(rng.random(len(particles))) < power * (moved_scores - scores)
            particles[accepted], scores[accepted] = moved[accepted], moved_scores[accepted]
        if done:
            break
    return particles, scores


def largest_step(scores: Array, remaining: float) -> float:
    steps = remaining * 0.6 ** np.arange(24)
    weights = np.exp(steps[:, None] * (scores - scores.max()))
    enough = weights.sum(axis=1) ** 2 >= KEPT_SHARE * len(scores) * np.square(weights).sum(axis=1)
    return float(steps[np.argmax(enough)] if enough.any() else steps[-1])


def propose(particles: Array, angle: int, rng: np.random.Generator) -> Array:
    """Step along the difference of two other particles, which fits whatever shape and size the cloud has.

    One step in five is the whole difference, which leads from one peak to another and so evens out their weights.
    """
    count = len(particles)
    differences = particles[rng.permutation(count)] - particles[rng.permutation(count)]
    differences[:, angle] = wrapped(differences[:, angle])
    shares = np.minimum(10.0 ** rng.uniform(-1.3, 0.3, (count, 1)), 1.0)
    moved = particles + differences * shares + rng.normal(0.0, 1e-3, particles.shape)
    moved[:, angle] = wrapped(moved[:, angle])
    return moved
