"""The parameters of `kbf targets` and `targets_node`."""

from dataclasses import dataclass

from kbf_localization.settings.schema import parameter


@dataclass(frozen=True, kw_only=True)
class TargetSettings:
    covariance_type: str = parameter(
        "full", "The shape of the mixture's components.", choices=("full", "tied", "diag", "spherical")
    )
    max_components: int = parameter(
        30, "The most components for one label. Allow twice the targets that you expect.", range=(1, 1000)
    )
    initialization: str = parameter(
        "kmeans", "How the components start.", choices=("kmeans", "k-means++", "random", "random_from_data")
    )
    weight_concentration_prior: float = parameter(0.01, "Lower favours fewer components.", range=(1e-12, 1e6))
    mean_precision_prior: float = parameter(
        1e-6, "Higher draws the components to the middle of the scene.", range=(1e-12, 1e6)
    )
    min_points: int = parameter(10, "A component with fewer detections is dropped.", range=(3, 100_000))
    max_stddev: float = parameter(
        2.0, "A component that is wider along any axis is dropped.", unit="m", range=(0.001, 1e4)
    )
    min_weight_ratio: float = parameter(
        0.05,
        "A component with less than this share of the next heavier one's weight is dropped, with all lighter ones.",
        range=(0.0, 1.0),
    )
    max_detections: int = parameter(
        10_000, "Beyond this many for one label, an even sample of them is kept.", range=(100, 100_000)
    )
    seed: int = parameter(0, "Seeds the sample and the mixture, so that a run repeats.", range=(0, 2**32 - 1))
    datum: tuple[float, ...] | None = parameter(
        None,
        "Latitude, longitude and optionally altitude and yaw of the map's origin. Default: amid the detections.",
        unit="°, °, m, rad",
        lengths=(2, 3, 4),
    )
    labels: tuple[str, ...] = parameter((), "The node also listens on `detections/LABEL` for each of these.")
    map_frame: str = parameter("map", "The frame of the node's points, in and out.")
    period: float = parameter(1.0, "The least time between the node's fits.", unit="s", range=(0.01, 3600.0))
    save_targets: str | None = parameter(
        None, "The `.csv`, `.kml` or `.geojson` file that the node's `save` service writes.", written=True
    )
