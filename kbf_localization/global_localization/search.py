"""One round of Monte Carlo localization from scratch, on the recent observations.

Particles are drawn from the measurements, and a tempered sequential Monte Carlo sampler (Del Moral, Doucet and Jasra,
2006) takes them to the posterior through likelihood^β, as β rises to 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kbf_localization.core.angles import wrapped
from kbf_localization.core.arrays import Array
from kbf_localization.core.particles.clustering import dominant_mode
from kbf_localization.core.particles.smc_sampler import smc_sample
from kbf_localization.global_localization.observation_window import Observation, PositionPrior, WindowLikelihood
from kbf_localization.global_localization.proposals import propose
from kbf_localization.maps.geometry import Line, points_of

PARTICLES = 1000
PARTICLES_WITHOUT_IDS = 4000
NARROW = 0.2  # width over length, below which landmarks count as a line
KNOWN_HEADING = 0.3**2  # rad²
GUESS_SLACK = np.diag([0.03**2, 0.03**2, 0.02**2])
REFUTING_EVIDENCE = 8.0  # log-likelihood by which some other pose must beat the tracked one


@dataclass(frozen=True, eq=False)
class SearchResult:
    """`pose` and `covariance` are the dominant mode's, which holds `share` of the particles. `spread` is the
    whole cloud's second moment about that pose, so it covers a mirror image too. `at` is its latest observation.
    """

    at: Observation
    particles: Array
    pose: Array
    covariance: Array
    spread: Array
    landmarks_seen: int
    share: float
    compact: bool
    facing: complex  # the mode's mean of exp(i yaw): short while the heading is unknown
    height: tuple[float, float]  # the mean and variance of z
    straddles: bool
    noise: float
    misfits: dict[int, float]
    refutes_guess: bool

    @property
    def position_known(self) -> bool:
        return self.compact and self.share > 0.85

    @property
    def heading_known(self) -> bool:
        return bool(self.covariance[2, 2] < KNOWN_HEADING)


def search(
    window: Sequence[Observation],
    landmarks: Array,
    odometry: bool,
    guess: tuple[Array, Array],
    earlier: SearchResult | None,
    position_prior: PositionPrior | None,
    count: int | None,
    rng: np.random.Generator,
) -> SearchResult:
    """`guess` is the mean and covariance of the pose that is being tracked, which the search puts to the test."""
    observations = WindowLikelihood(window, landmarks, odometry, earlier.noise if earlier else 0.0, position_prior)
    seen = points_of(landmarks[observations.seen])
    ranged = len(seen) >= 2 and not observations.with_bearing.any()
    reflect = line.reflect_poses if ranged and (line := Line(seen)).holds(seen, NARROW) else None
    count = count or (PARTICLES if observations.identified.all() else PARTICLES_WITHOUT_IDS)
    proposed = propose(observations, ranged and not reflect, count, rng)
    particles, scores = smc_sample(proposed, observations.log_likelihood, 2, reflect, rng)
    heights = particles[:, 4] if observations.lifted else np.zeros(count)
    misfits, particles = observations.misfits(particles[np.argmax(scores)]), particles[:, :3]
    members = dominant_mode(particles[:, :2], earlier.pose[:2] if earlier else None)
    facing = complex(np.exp(1j * particles[members, 2]).mean())
    pose = np.append(particles[members, :2].mean(axis=0), np.angle(facing) if abs(facing) > 0.3 else guess[0][2])
    offsets = particles - pose
    offsets[:, 2] = wrapped(offsets[:, 2])
    covariance = offsets[members].T @ offsets[members] / members.sum() + 1e-6 * np.eye(3)
    straddles = reflect is not None and (members.mean() < 0.998 or covers(pose, covariance, reflect(pose[None])[0]))
    return SearchResult(
        at=window[-1],
        particles=particles,
        pose=pose,
        covariance=covariance,
        spread=offsets.T @ offsets / count + 1e-6 * np.eye(3),
        landmarks_seen=len(observations.seen),
        share=float(members.mean()),
        compact=bool(np.trace(covariance[:2, :2]) < max(0.4, 0.15 * np.median(observations.table.range)) ** 2),
        facing=facing,
        straddles=straddles,
        noise=observations.noise() * odometry,
        misfits=misfits,
        height=likeliest_height(heights[members]),
        refutes_guess=refutes(observations, particles, heights, scores, guess, rng),
    )


def covers(pose: Array, covariance: Array, image: Array) -> bool:
    """Whether a Gaussian reaches the mirror `image` of its mean, so that a Kalman filter might slide to either."""
    gap = image - pose
    gap[2] = wrapped(gap[2:])[0]
    return bool(gap @ np.linalg.solve(covariance, gap) < 36.0)


def likeliest_height(heights: Array) -> tuple[float, float]:
    mode = heights[dominant_mode(heights[:, None])] if heights.any() else heights
    return float(mode.mean()), float(mode.var())


def refutes(
    observations: WindowLikelihood,
    particles: Array,
    heights: Array,
    scores: Array,
    guess: tuple[Array, Array],
    rng: np.random.Generator,
) -> bool:
    """Whether the particles lie outside the guess and explain the window far better. One landmark is not enough."""
    pose, covariance = guess[0], guess[1] + GUESS_SLACK
    offsets = particles - pose
    offsets[:, 2] = wrapped(offsets[:, 2])
    inside = (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1) < 12.0
    if inside.mean() > 0.02 or (len(observations.seen) < 2 and observations.identified.all()):
        return False
    guesses = np.column_stack(
        [rng.multivariate_normal(pose, covariance, 100, check_valid="ignore"), rng.normal(size=100)]
    )
    guesses = np.column_stack([guesses, rng.choice(heights, 100)]) if observations.lifted else guesses
    return bool(np.median(scores) - observations.log_likelihood(guesses).max() > REFUTING_EVIDENCE)
