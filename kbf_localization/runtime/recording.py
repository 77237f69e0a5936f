"""A bag decoded once and kept, so that it can be fused many times."""

import gc
from array import array
from dataclasses import dataclass, field, replace

from kbf_localization.core.arrays import Array
from kbf_localization.estimator.localizer import OnlineLocalizer
from kbf_localization.estimator.smoothing.spool import Selection, Spool
from kbf_localization.estimator.time_sync.sync import JUMPED, TimeSync
from kbf_localization.io.bags.reader import Bag
from kbf_localization.maps.geodetic import Datum
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.measurement import Measurement
from kbf_localization.runtime.pipeline import Pipeline
from kbf_localization.runtime.replay import connect
from kbf_localization.settings.schema import Settings

Pose = tuple[float, ...]
LONGEST_DELAY = 10.0  # s
HANDED_OVER = (0.3, 0.3, 0.2)  # m, m, rad; how well a pose from another pass is known, perhaps on another clock


@dataclass
class Drive:
    """`measurements` are as they arrived, with the stamps of their messages. A `datum` is every pass's origin."""

    landmarks: Landmarks
    mounts: dict[int, Array]
    measurements: Spool | list[Measurement]
    truth: Spool | list[Measurement] = field(default_factory=list)
    findings: list[Diagnostic] = field(default_factory=list)
    datum: Datum | None = None

    def localizer(self, settings: Settings, start: Pose | None = None) -> OnlineLocalizer:
        gc.collect(1)  # the last pass's estimator is a cycle of few objects and many megabytes
        if start is not None:
            settings = replace(settings, initial_pose=start, initial_pose_stddev=HANDED_OVER)
        localizer = OnlineLocalizer(settings, self.landmarks)
        localizer.estimator.earth.adopt(self.datum)
        for sensor, mount in self.mounts.items():
            localizer.set_mount(sensor, mount)
        return localizer

    def with_datum(self, settings: Settings) -> "Drive":
        """That of a replay from the start. A pass over a later part would take its own first fix as the origin."""
        receivers = [sensor.traits.geodetic for sensor in settings.sensors]
        localizer = self.localizer(settings)
        for measurement in self.measurements if any(receivers) else ():
            if receivers[measurement.sensor]:
                localizer.add(measurement)
                localizer.estimate(measurement.received)
                if (datum := localizer.estimator.earth.datum) and datum.altitude is not None:
                    break
        return replace(self, datum=localizer.estimator.earth.datum)


def read_drive(bag: Bag, settings: Settings, landmarks: Landmarks) -> Drive:
    pipeline = Pipeline(settings, landmarks)
    drive = Drive(landmarks, pipeline.localizer.mounts, Spool(Measurement), Spool(Measurement))
    pipeline.take_measurement, pipeline.take_truth = drive.measurements.append, drive.truth.append
    feeds, findings = connect(pipeline, bag)
    for topic, received, data in bag.messages(feeds):
        feeds[topic](data, received)
    drive.findings = findings + pipeline.mounts.findings()
    return drive


def on_one_clock(measurements: Spool | list[Measurement], settings: Settings) -> Selection:
    """The measurements, stamped as the filter would fuse them. If time goes back, the longest stretch."""
    clock, oldest = TimeSync(settings), settings.rewind_window + LONGEST_DELAY
    stretches = [(array("l"), array("d"))]
    for row, measurement in enumerate(measurements):
        aligned = measurement.copy()
        if clock.align(aligned) == JUMPED:
            stretches.append((array("l"), array("d")))
        if abs(clock.stamp(aligned.received) - aligned.stamp) < oldest:
            stretches[-1][0].append(row)
            stretches[-1][1].append(aligned.stamp)
    return Selection(measurements, *max(stretches, key=lambda stretch: len(stretch[0])))
