"""A bag decoded once and held in memory, so that it can be fused many times."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from kbf_localization.filters.arrays import Array
from kbf_localization.fusion.clock import JUMPED, Clock
from kbf_localization.fusion.diagnostics import Finding
from kbf_localization.fusion.localizer import Localizer
from kbf_localization.io.bags import Bag
from kbf_localization.io.pipeline import Pipeline
from kbf_localization.io.replay import connect
from kbf_localization.models.landmarks import Landmarks
from kbf_localization.models.measurement import Measurement
from kbf_localization.models.settings import Settings

Pose = tuple[float, ...]
LONGEST_DELAY = 10.0  # s
HANDED_OVER = (0.3, 0.3, 0.2)  # m, m, rad; how well a pose from another pass is known, perhaps on another clock


@dataclass
class Drive:
    """`measurements` are as they arrived, with the stamps of their messages."""

    landmarks: Landmarks
    mounts: dict[int, Array]
    measurements: list[Measurement]
    truth: list[Measurement] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    def localizer(self, settings: Settings, start: Pose | None = None) -> Localizer:
        if start is not None:
            settings = replace(settings, initial_pose=start, initial_pose_stddev=HANDED_OVER)
        localizer = Localizer(settings, self.landmarks)
        for sensor, mount in self.mounts.items():
            localizer.set_mount(sensor, mount)
        return localizer


def read_drive(bag: Bag, settings: Settings, landmarks: Landmarks) -> Drive:
    pipeline = Pipeline(settings, landmarks)
    drive = Drive(landmarks, pipeline.localizer.mounts, [])
    pipeline.take_measurement = lambda measurement: drive.measurements.append(measurement.copy())
    pipeline.take_truth = lambda measurement: drive.truth.append(measurement.copy())
    feeds, findings = connect(pipeline, bag)
    for topic, received, data in bag.messages(feeds):
        feeds[topic](data, received)
    drive.findings = findings + pipeline.mounts.findings()
    return drive


def on_one_clock(measurements: Sequence[Measurement], settings: Settings) -> list[tuple[Measurement, Measurement]]:
    """Each measurement with a copy stamped as the filter would fuse it. If time goes back, the longest stretch."""
    clock, oldest = Clock(settings), settings.rewind_window + LONGEST_DELAY
    stretches: list[list[tuple[Measurement, Measurement]]] = [[]]
    for measurement in measurements:
        aligned = measurement.copy()
        if clock.align(aligned) == JUMPED:
            stretches.append([])
        if abs(clock.stamp(aligned.received) - aligned.stamp) < oldest:
            stretches[-1].append((measurement, aligned))
    return max(stretches, key=len)
