"""Finds the tight groups among points on a plane, and says why each other group is no target.

A variational Gaussian mixture with a Dirichlet-process prior (Blei and Jordan, 2006) proposes the groups. Each is
refitted to the points within a Mahalanobis distance of its centre, and a binomial test sets it against the clutter
around it.
"""

import math
import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kbf_localization.settings.targets import TargetSettings

Array = NDArray[np.float64]

TOO_FEW, TOO_WIDE, TOO_FAINT, TOO_LIGHT = "min_points", "max_stddev", "clutter", "min_weight_ratio"
REACH = 2.5  # in standard deviations: how far a group's own points lie
SURROUNDINGS = 3.0  # in reaches: where the clutter is counted
CHANCE = 1e-7  # that even clutter gathers as a target must; tiny, since the fit seeks out the best places
CLIPPED_VARIANCE = 1.0 - 0.5 * REACH**2 / math.expm1(0.5 * REACH**2)  # the share that a Gaussian keeps within reach
FINEST = 0.02  # of `max_stddev`: keeps a group of equal points from having no width
MAX_STEPS = 30


@dataclass(frozen=True, eq=False)
class Cluster:
    centre: Array
    covariance: Array
    members: NDArray[np.intp]
    fault: str | None = None

    @property
    def width(self) -> float:
        return math.sqrt(np.linalg.eigvalsh(self.covariance)[-1])

    def distances(self, points: Array, slack: float = 0.0) -> Array:
        """In reaches, with `slack` added to the variance of each axis."""
        offsets = points - self.centre
        return np.sqrt(((offsets @ np.linalg.inv(self.covariance + slack * np.eye(2))) * offsets).sum(axis=1)) / REACH


def find_clusters(points: Array, settings: TargetSettings) -> list[Cluster]:
    """Heaviest first. Those with no `fault` are targets."""
    settled = (_settle(points, members, settings) for members in _components(points, settings))
    judged = [(each, _fault(each, points, settings)) for each in settled]
    taken = np.zeros(len(points), dtype=bool)
    clusters, previous = [], 0
    for cluster, fault in sorted(judged, key=lambda pair: (pair[1] is not None, -len(pair[0].members))):
        if taken[cluster.members].mean() > 0.5:  # the mixture may spend several components on one group
            continue
        taken[cluster.members] = True
        if not fault and len(cluster.members) < settings.min_weight_ratio * previous:
            fault = TOO_LIGHT
        elif not fault:
            previous = len(cluster.members)
        clusters.append(Cluster(cluster.centre, cluster.covariance, cluster.members, fault))
    return clusters


def _components(points: Array, settings: TargetSettings) -> list[NDArray[np.intp]]:
    """The points of each component of the mixture. Lone points stay out of it, or they would use up the components."""
    from scipy.spatial import cKDTree
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import BayesianGaussianMixture

    gaps, _ = cKDTree(points).query(points, [settings.min_points // 2 + 1], distance_upper_bound=settings.max_stddev)
    crowded = np.flatnonzero(np.isfinite(gaps[:, 0]))
    if len(crowded) < 2:
        return []
    scale = max(points[crowded].std(axis=0).max(), settings.max_stddev)  # one for both axes, so that round stays round
    normalised = (points[crowded] - points[crowded].mean(axis=0)) / scale
    variance = (0.5 * settings.max_stddev / scale) ** 2
    shapes = {"spherical": variance, "diag": np.full(2, variance)}
    mixture = BayesianGaussianMixture(
        n_components=min(settings.max_components, math.ceil(2 * len(crowded) / settings.min_points)),
        covariance_type=settings.covariance_type,
        init_params=settings.initialization,
        weight_concentration_prior=settings.weight_concentration_prior,
        mean_precision_prior=settings.mean_precision_prior,
        covariance_prior=shapes.get(settings.covariance_type, variance * np.eye(2)),
        reg_covar=variance * FINEST**2,
        tol=0.002 * len(crowded),  # the bound is a sum over the points, and `_settle` does the last of the work
        random_state=settings.seed,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        owners = mixture.fit_predict(normalised)
    return [crowded[owners == owner] for owner in np.unique(owners)]


def _settle(points: Array, members: NDArray[np.intp], settings: TargetSettings) -> Cluster:
    """Refit to the points within reach until they stay the same. On a target that ends; on clutter it spreads."""
    floor = (FINEST * settings.max_stddev) ** 2 * np.eye(2)
    for _ in range(MAX_STEPS):
        own = points[members]
        cluster = Cluster(own.mean(axis=0), np.cov(own.T, bias=True) / CLIPPED_VARIANCE + floor, members)
        slack = settings.max_stddev**2 / len(own)  # or a few points that lie in a row would shut out the rest
        members = np.flatnonzero(cluster.distances(points, slack) <= 1.0)
        if np.array_equal(members, cluster.members) or cluster.width > 2.0 * settings.max_stddev:
            break
    return cluster


def _fault(cluster: Cluster, points: Array, settings: TargetSettings) -> str | None:
    from scipy.special import bdtrc

    if len(cluster.members) < settings.min_points:
        return TOO_FEW
    if cluster.width > settings.max_stddev:
        return TOO_WIDE
    distances = cluster.distances(points)
    own, near = np.count_nonzero(distances <= 1.0), np.count_nonzero(distances <= SURROUNDINGS)
    if near > own and bdtrc(own - 1, near, SURROUNDINGS**-2) > CHANCE:
        return TOO_FAINT
    return None
