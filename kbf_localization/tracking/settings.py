"""The tracker's parameters, defined once."""

from dataclasses import dataclass

from kbf_localization.settings.schema import parameter

UNSCORED = 0.99  # the score of a detection that has none, which confirms a track at its third


@dataclass(frozen=True, kw_only=True)
class TrackerSettings:
    input: str = parameter(
        "auto",
        "What the node takes: Detection2DArray, PoseArray, or whichever is published.",
        choices=("auto", "boxes", "points"),
    )
    map_frame: str = parameter("map", "The frame that points are tracked in.")
    min_score: float = parameter(0.1, "Detections that score less are ignored.", range=(0.0, 1.0))
    doubt: float = parameter(
        5e-5, "A track is confirmed once the product of its detections' 1 − score is below this.", range=(1e-30, 1.0)
    )
    coast: float = parameter(
        0.1, "How long a track is still reported without a detection.", unit="s", range=(0.0, 600.0)
    )
    timeout: float = parameter(1.5, "How long it keeps its id without one.", unit="s", range=(0.001, 600.0))
    gate: float = parameter(4.0, "The most standard deviations between a track and its detection.", range=(1.0, 100.0))
    merge_overlap: float = parameter(
        0.7, "Boxes whose intersection over union is above this are one detection.", range=(0.01, 1.0)
    )
    box_stddev: float = parameter(0.07, "Noise of a box's centre.", unit="box sizes", range=(1e-4, 10.0))
    box_speed: float = parameter(2.0, "Typical speed of a new box.", unit="box sizes/s", range=(1e-3, 1e3))
    box_agility: float = parameter(
        0.75, "Typical change of a box's velocity in a second.", unit="box sizes/s", range=(1e-3, 1e3)
    )
    merge_distance: float = parameter(0.1, "Points nearer than this are one detection.", unit="m", range=(0.0, 1e3))
    point_stddev: float = parameter(0.1, "Noise of a point.", unit="m", range=(1e-4, 1e3))
    point_speed: float = parameter(2.0, "Typical speed of a new point.", unit="m/s", range=(1e-3, 1e3))
    point_agility: float = parameter(
        1.0, "Typical change of a point's velocity in a second.", unit="m/s", range=(1e-3, 1e3)
    )
