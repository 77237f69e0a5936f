"""Scores settings on measurements as a node would meet them: in order of arrival, with nothing yet learned."""

from dataclasses import dataclass

from kbf_localization.diagnostics.ground_truth import GroundTruthEvaluator
from kbf_localization.estimator.smoothing.spool import Selection
from kbf_localization.records.diagnostics import SensorDiagnostics
from kbf_localization.runtime.recording import Drive, Pose
from kbf_localization.settings.schema import Settings

TICK = 0.05  # s


@dataclass
class Holdout:
    sensors: list[SensorDiagnostics]
    rmse: float | None
    z_axis: str


def try_out(drive: Drive, settings: Settings, measurements: Selection, start: Pose | None) -> Holdout:
    localizer, monitor = drive.localizer(settings, start), GroundTruthEvaluator(settings.motion == "spatial")
    first, last = measurements[0].received, measurements[-1].received
    truths = (each for each in drive.truth if first <= each.received <= last)
    due, truth = first, next(truths, None)
    for measurement in measurements.originals():
        if measurement.received > due:
            if estimate := localizer.estimate(measurement.received):
                monitor.add_estimate(estimate)
            while truth is not None and truth.received <= measurement.received:
                monitor.add_truth(truth)
                truth = next(truths, None)
            due = measurement.received + TICK
        localizer.add(measurement)
    return Holdout(localizer.diagnostics(last).sensors, monitor.summary()["rmse"], localizer.z_axis)
