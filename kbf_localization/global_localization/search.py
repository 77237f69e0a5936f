"""One round of Monte Carlo localization from scratch, on the recent observations.

Particles are drawn from the measurements, and a tempered sequential Monte Carlo sampler (Del Moral, Doucet and Jasra,
2006) takes them to the posterior through likelihood^β, as β rises to 1.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kbf_localization.core.angles import wrapped
from kbf_localization.core.arrays import Array
from kbf_localization.core.particles.clustering import REACH, dominant_mode
from kbf_localization.core.particles.smc_sampler import smc_sample
from kbf_localization.global_localization.observation_window import ODOMETRY_ERROR, Observation, WindowLikelihood
from kbf_localization.global_localization.proposals import propose
from kbf_localization.maps.geometry import Line, points_of
from kbf_localization.process.alternative import LIVE, covering_share

Mask = NDArray[np.bool_]

PARTICLES, PARTICLES_WITHOUT_IDS = 1000, 4000  # enough that a place with a chance of `LIVE` has ten
NARROW = 0.2  # width over length, below which landmarks count as a line, and a cloud as a point seen from a landmark
KNOWN_HEADING = 0.3**2  # rad², within which a filter's linearisation holds
MOST_LIKELY = 0.75  # share of the particles that a place needs; some always blame one more landmark for another
CLUTTERED = 0.5  # share of the paths that may be blocked at the tracked pose, as between racks
REFUTING_EVIDENCE = 8.0  # log odds against having been carried away, when the ranges are already in doubt


@dataclass(frozen=True, eq=False)
class SearchResult:
    """`pose` and `covariance` are those of the likeliest place, and `spread` covers the others too.

    `at` is the latest observation, and `misfits` has the sign of each faulty landmark's error.
    """

    at: Observation
    particles: Array
    pose: Array
    covariance: Array
    spread: Array
    landmarks_seen: int
    position_known: bool
    facing: complex  # the mean of exp(i yaw): short while the heading is unknown
    height: tuple[float, float]  # the mean and variance of z
    straddles: bool  # a line of landmarks, so that a Kalman filter might slide to either mirror image
    noise: float
    misfits: dict[int, float]
    refutes_guess: bool

    @property
    def heading_known(self) -> bool:
        return bool(self.covariance[2, 2] < KNOWN_HEADING)


def search(
    observations: WindowLikelihood,
    guess: tuple[Array, Array],
    favourite: Array | None,
    count: int | None,
    rng: np.random.Generator,
) -> SearchResult:
    """`guess` is the mean and covariance of the pose that is being tracked, which the search puts to the test.

    Of places that fit about equally, the one at `favourite` is chosen.
    """
    seen, noise = points_of(observations.landmarks[observations.seen]), observations.white.min()
    ranged = len(seen) >= 2 and not observations.with_bearing.any()
    reflect = line.reflect_poses if ranged and (line := Line(seen)).holds(seen, NARROW) else None
    count = count or (PARTICLES if observations.identified.all() else PARTICLES_WITHOUT_IDS)
    proposed = propose(observations, count, rng)
    particles, scores = smc_sample(proposed, observations.log_likelihood, 2, reflect, rng)
    faults = observations.faults(particles)
    story, members, rivals = likeliest_place(particles[:, :2], faults, favourite)
    facing = complex(np.exp(1j * particles[members, 2]).mean())
    pose = np.append(particles[members, :2].mean(axis=0), np.angle(facing) if abs(facing) > NARROW else guess[0][2])
    offsets = offsets_from(pose, particles)
    covariance = second_moment(offsets[members])
    compact = np.trace(covariance[:2, :2]) < (NARROW * np.median(observations.table.range)) ** 2 + noise
    in_line = reflect is not None and line.holds(seen, width=np.sqrt(noise))
    return SearchResult(
        at=observations.now,
        particles=particles[:, :3],
        pose=pose,
        covariance=covariance,
        spread=covering(offsets, faults, rivals),
        landmarks_seen=len(seen),
        position_known=bool(compact and members.mean() > MOST_LIKELY and rivals.mean() < LIVE),
        facing=facing,
        straddles=in_line and bool(within(offsets_from(pose, line.reflect_poses(pose[None])) / 2.0, covariance)[0]),
        noise=observations.noise(),
        misfits={landmark: sign for landmark, sign in zip(observations.seen.tolist(), story, strict=True) if sign},
        height=likeliest_height(particles[members, 4]) if observations.lifted else (0.0, 0.0),
        refutes_guess=refutes(observations, particles, scores, guess, rng),
    )


def likeliest_place(places: Array, faults: Array, favourite: Array | None) -> tuple[Array, Mask, Mask]:
    """The commonest story of which landmarks are at fault, the particles at its place, and their rivals.

    A rival is elsewhere with the same story, as a mirror image is, or clears a landmark that the story blames. One that
    only blames more landmarks is no rival, since no readings could ever rule that out.
    """
    stories, told, counts = np.unique(faults, axis=0, return_inverse=True, return_counts=True)
    story, tellers = stories[counts.argmax()], told.ravel() == counts.argmax()
    core = places[tellers][dominant_mode(places[tellers], favourite)]
    members = within(places - core.mean(axis=0), second_moment(core - core.mean(axis=0)))
    return story, members, ~members & (tellers | ((faults == 0.0) & (story != 0.0)).any(axis=1))


def covering(offsets: Array, faults: Array, rivals: Mask) -> Array:
    """The cloud's second moment, widened to cover the rivals of each story."""
    spread = second_moment(offsets[~rivals])
    for story in np.unique(faults[rivals], axis=0):
        tellers = rivals & (faults == story).all(axis=1)
        spread += covering_share(tellers.mean()) * second_moment(offsets[tellers])
    return spread


def offsets_from(pose: Array, particles: Array) -> Array:
    offsets = particles[:, :3] - pose
    offsets[:, 2] = wrapped(offsets[:, 2])
    return offsets


def second_moment(offsets: Array) -> Array:
    return offsets.T @ offsets / len(offsets) + 1e-6 * np.eye(offsets.shape[1])


def within(offsets: Array, covariance: Array) -> Mask:
    return (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1) < REACH


def likeliest_height(heights: Array) -> tuple[float, float]:
    mode = heights[dominant_mode(heights[:, None])]
    return float(mode.mean()), float(mode.var())


def refutes(
    observations: WindowLikelihood,
    particles: Array,
    scores: Array,
    guess: tuple[Array, Array],
    rng: np.random.Generator,
) -> bool:
    """Whether the particles lie outside the guess and explain the window far better. One landmark is not enough."""
    pose, covariance = guess[0], guess[1] + ODOMETRY_ERROR**2 * np.eye(3)  # as after a metre's drive
    alone = len(observations.seen) < 2 and observations.identified.all()
    if alone or within(offsets_from(pose, particles), covariance).mean() > LIVE:
        return False
    guesses = particles.copy()
    guesses[:, :3] = rng.multivariate_normal(pose, covariance, len(guesses), check_valid="ignore")
    guesses[:, 3] = rng.standard_normal(len(guesses))
    return bool(np.median(scores) - observations.log_likelihood(guesses, CLUTTERED).max() > REFUTING_EVIDENCE)
