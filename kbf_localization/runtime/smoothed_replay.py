"""A pipeline that goes over a replay again with the smoother."""

import math
from array import array
from collections.abc import Callable
from dataclasses import replace

from kbf_localization.core.thinning import Thinned
from kbf_localization.diagnostics.ground_truth import GroundTruthEvaluator
from kbf_localization.estimator.smoothing.backward_pass import Smoother
from kbf_localization.estimator.smoothing.spool import Spool
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.diagnostics import SensorDiagnostics
from kbf_localization.records.estimate import Estimate
from kbf_localization.records.measurement import Measurement
from kbf_localization.runtime.pipeline import Pipeline
from kbf_localization.runtime.replay import Observer, Replay
from kbf_localization.settings.schema import Settings

MOST_REPORTS = 1024  # of the sensors' counts; more than a plot shows


class RememberingPipeline(Pipeline):
    """Keeps, by the number of the tick, the ground truth that came before it and a sample of the sensors' counts."""

    def __init__(self, settings: Settings, landmarks: Landmarks) -> None:
        super().__init__(settings, landmarks)
        self.smoother = Smoother(self.localizer)
        self.truths, self.truth_ticks = Spool(Measurement), array("l")
        self.reports: Thinned[tuple[int, list[SensorDiagnostics]]] = Thinned(MOST_REPORTS)

    def tick(self, now: float) -> Estimate | None:
        estimate = super().tick(now)
        if not (estimate or self.tick_locally()):  # time has not moved on
            return None
        if self.smoother.ticks % math.ceil(self.settings.rate) == 0 and self.reports.due():
            self.reports.keep((self.smoother.ticks, self.localizer.describe_sensors()))
        self.smoother.tick()
        return estimate

    def smooth(self, run: Replay, write: Callable[[Estimate], None], observer: Observer | None) -> Replay:
        """After `replay`: smoothed estimates, and `run` with their scores. The diagnostics stay the live filter's."""
        truth, rows = GroundTruthEvaluator(self.settings.motion == "spatial"), 0
        reports, told = dict(self.reports.items), 0
        for tick, estimate in enumerate(self.smoother.estimates()):
            while told < len(self.truths) and self.truth_ticks[told] <= tick:
                truth.add_truth(self.truths[told])
                told += 1
            if estimate is not None:
                rows += 1
                truth.add_estimate(estimate)
                write(self.lift(estimate))
                if observer is not None:
                    observer.add(estimate, truth)
                    if tick in reports:
                        observer.add_sensors(reports[tick])
        if observer is not None:
            observer.add_sensors(run.diagnostics.sensors)
        if self.truth is None:
            return replace(run, rows=rows)
        live = self.truth.findings()
        run.diagnostics.findings[:] = [each for each in run.diagnostics.findings if each not in live] + truth.findings()
        return replace(run, rows=rows, truth=truth.summary())

    def _add_truth(self, measurement: Measurement) -> None:
        super()._add_truth(measurement)
        self.truths.append(measurement)
        self.truth_ticks.append(self.smoother.ticks)
