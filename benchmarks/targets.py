"""Finds targets in generated scenes, pure clutter and the WARG files, and prints the figures of docs/targets.md."""

import math
import os
import time
import warnings
from pathlib import Path

import click
import numpy as np
from pyproj import Geod
from scipy.spatial.distance import cdist
from sklearn.mixture import BayesianGaussianMixture
from threadpoolctl import threadpool_limits

from kbf_localization.mapping.targets import Fit, TargetWorker
from kbf_localization.settings.targets import TargetSettings

GEOD = Geod(ellps="WGS84")  # geodesics, so that the truth owes nothing to the product's own projection
TOLERANCE = 0.5
WARG_GROUPS = {"2010": (0.4, -1.9), "5190": (-7.4, 9.4), "8151": (-4.5, 13.6)}  # east and north of 0°, 0°


def scene(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Centres and detections in metres, in a square of 35 to 200 m. A fifth of the detections are clutter."""
    random = np.random.default_rng(seed)
    count, half = random.integers(1, 11), 17.5 * (200 / 35) ** random.random()
    centres: list[np.ndarray] = []
    while len(centres) < count:
        centre = random.uniform(-half, half, 2)
        if all(math.dist(centre, other) >= 8.0 for other in centres):
            centres.append(centre)
    seen = np.vstack([random.normal(each, random.uniform(0.3, 0.9), (random.integers(50, 201), 2)) for each in centres])
    return np.array(centres), random.permutation(np.vstack([seen, random.uniform(-half, half, (len(seen) // 4, 2))]))


def clutter(seed: int) -> np.ndarray:
    """20 to 2,000 points in a square of 15 to 200 m."""
    random = np.random.default_rng(seed)
    return random.uniform(0.0, 15 * (200 / 15) ** random.random(), (round(20 * 100 ** random.random()), 2))


def site(seed: int) -> tuple[float, float]:
    """Every fourth lies on the antimeridian, and every fiftieth on a pole."""
    random = np.random.default_rng([seed, 1])
    latitude = random.choice([-90.0, 90.0]) if seed % 50 == 1 else random.uniform(-90.0, 90.0)
    return latitude, 180.0 if seed % 4 == 0 else random.uniform(-180.0, 180.0)


def geodetic(points: np.ndarray, origin: tuple[float, float]) -> np.ndarray:
    latitudes, longitudes = np.tile(origin, (len(points), 1)).T
    longitudes, latitudes, _ = GEOD.fwd(longitudes, latitudes, np.degrees(np.arctan2(*points.T)), np.hypot(*points.T))
    return np.column_stack([latitudes, longitudes])


def fit_fixes(fixes: np.ndarray, settings: TargetSettings | None = None) -> Fit:
    worker = TargetWorker(settings)
    for latitude, longitude in fixes.tolist():
        worker.add_fix(latitude, longitude)
    return worker.fit()


def worst_error(fit: Fit, truth: np.ndarray) -> float:
    """In metres, over the true latitudes and longitudes. Infinite if the count is wrong."""
    if len(fit.targets) != len(truth):
        return math.inf
    return max(min(GEOD.inv(lon, lat, *each.place[1::-1])[2] for each in fit.targets) for lat, lon in truth)


def plain_fit(points: np.ndarray) -> np.ndarray:
    """The centres from scikit-learn's defaults, with our component limit and our limits on points and width."""
    settings, scale = TargetSettings(), points.std(axis=0).max()
    mixture = BayesianGaussianMixture(n_components=settings.max_components, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        counts = np.bincount(mixture.fit_predict(points / scale), minlength=settings.max_components)
    widths = scale * np.sqrt(np.linalg.eigvalsh(mixture.covariances_)[:, -1])
    return scale * mixture.means_[(counts >= settings.min_points) & (widths <= settings.max_stddev)]


def warg_fit(folder: Path, name: str) -> Fit:
    from kbf_localization.io.files.detections import load_detections

    worker = TargetWorker(TargetSettings(datum=(0.0, 0.0)))
    load_detections(folder / "warg" / f"geolocation_worker_{name}.kml", worker)
    return worker.fit()


@click.command()
@click.option("--scenes", default=200, help="How many scenes, and as many of pure clutter.")
@click.option("--first", default=0, help="The first seed.")
@click.option("--plain", default=20, help="How many of the scenes also get a plain scikit-learn fit.")
def main(scenes: int, first: int, plain: int) -> None:
    threadpool_limits(1)
    seeds, errors, costs = range(first, first + scenes), [], []
    for seed in seeds:
        centres, points = scene(seed)
        fixes, started = geodetic(points, site(seed)), time.process_time()
        fit = fit_fixes(fixes)
        ours = time.process_time() - started
        errors.append(worst_error(fit, geodetic(centres, site(seed))))
        if len(costs) < plain:
            started = time.process_time()
            found = plain_fit(points)
            right = len(found) == len(centres) and cdist(centres, found).min(axis=1).max() <= TOLERANCE
            costs.append((ours, time.process_time() - started, right))
    failed = [seed for seed, error in zip(seeds, errors, strict=True) if error > TOLERANCE]
    print(f"Right in {scenes - len(failed)} of {scenes} scenes; failed seeds {failed}")
    print(f"Worst centre of a scene: median {np.median(errors):.2f} m, largest {max(errors):.2f} m")
    if costs:
        ours, theirs, right = np.mean(costs, axis=0)
        print(f"CPU a scene, of {len(costs)}: {ours:.3f} s; plain fit {theirs:.3f} s, right in {right:.0%}")
    false = [seed for seed in seeds if fit_fixes(geodetic(clutter(seed), site(seed))).targets]
    print(f"Pure clutter: a target in {len(false)} of {scenes} scenes {false}")
    for name, group in WARG_GROUPS.items() if "KBF_DATA" in os.environ else ():
        targets = warg_fit(Path(os.environ["KBF_DATA"]), name).targets
        print(f"WARG {name}: targets at", [f"{math.dist(each.position[:2], group):.2f} m" for each in targets])


if __name__ == "__main__":
    main()
