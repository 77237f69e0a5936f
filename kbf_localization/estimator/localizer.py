"""The estimator run online: measurements go in as they arrive, and estimates come out."""

from collections.abc import Callable

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, isfinite

from kbf_localization.core.arrays import Array
from kbf_localization.core.se3 import from_mount
from kbf_localization.diagnostics.map_checks import geometry_findings, z_axis_findings
from kbf_localization.estimator.bank import Bank
from kbf_localization.estimator.estimator import Estimator
from kbf_localization.estimator.measurement_buffer import MeasurementBuffer
from kbf_localization.estimator.saved_state import SavedState, keep, preset, resume
from kbf_localization.estimator.stddev_limits import StddevLimits
from kbf_localization.estimator.time_sync.sync import TimeSync
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.diagnostics import Diagnostic, Diagnostics, SensorDiagnostics
from kbf_localization.records.estimate import DEAD_RECKONING, TRACKING, UNCERTAIN, Estimate
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.monitor import check, check_contents, describe
from kbf_localization.sensors.rates.conflict import without_blame
from kbf_localization.sensors.sensor_stats import SensorStats
from kbf_localization.settings.schema import Settings
from kbf_localization.slam.map import MapEstimate

if not cython.compiled:
    from kbf_localization.estimator.time_sync.sync import JUMPED

TOO_LATE = "older than the rewind window"
NO_TIME = "no usable time"
MOST_WAITING = 4096  # measurements, for a caller that seldom asks for an estimate


class OnlineLocalizer:
    """`now` is always on the clock that measurements are received by. Each sensor starts at its `mount`.

    `on_measurement` is given each measurement that is accepted, with its stamp on the common clock.
    """

    latest: float
    bank: Bank
    resets: int

    def __init__(self, settings: Settings, landmarks: Landmarks) -> None:
        self.settings = settings
        self.landmarks = landmarks
        self.clock = TimeSync(settings)
        self.health = [SensorStats(sensor.traits.patience) for sensor in settings.sensors]
        self.geometry = list(geometry_findings(settings, landmarks))
        self.mounts = {k: from_mount(each.mount) for k, each in enumerate(settings.sensors) if each.mount is not None}
        self.on_measurement: Callable[[Measurement], None] | None = None
        self.started_at = INFINITY
        self.reset()

    def reset(self) -> None:
        """Forget the pose and all that was learned. Mounts, counts and the datum stay."""
        self.bank = Bank(self.new_estimator, self.settings, self.landmarks)
        self.buffer = MeasurementBuffer(self.bank, self.health, self.settings.rewind_window)
        self.limits = StddevLimits(self.settings, self.estimator.relocalizer.needs_heading)
        self.latest = -INFINITY
        self.resets += 1

    @property
    def estimator(self) -> Estimator:
        return self.bank.estimator

    def new_estimator(self, settings: Settings, landmarks: Landmarks | None = None) -> Estimator:
        """One that has fused nothing, with the mounts and the datum known so far."""
        estimator = Estimator(settings, self.landmarks if landmarks is None else landmarks)
        estimator.earth.adopt(None if self.bank is None else self.estimator.earth.datum)
        preset(estimator)
        for sensor, mount in self.mounts.items():
            estimator.sensors[sensor].set_mount(mount)
        return estimator

    def start_over(self) -> None:
        """`reset`, but the local pose carries on, unless it is the only pose that there is to forget."""
        self.buffer.process()
        before = self.estimator.motion
        self.reset()
        if self.settings.tied_to_map:
            self.estimator.motion.carry_on(before)
            self.commit()

    def add(self, measurement: Measurement) -> None:
        if not 0 <= measurement.sensor < len(self.health):
            raise IndexError(f"there is no sensor {measurement.sensor}")
        measurement = measurement.copy()
        health = self.health[measurement.sensor]
        health.hear(measurement)
        self.clock.make_continuous(measurement)
        if self.clock.align(measurement) == JUMPED:
            self.buffer.process()
            self.reset()
            for earlier in self.clock.backlog:
                earlier.judged = True  # it was counted when it came
                if isfinite(earlier.stamp):
                    self.insert(earlier)
        if not isfinite(measurement.stamp):
            health.judge(NO_TIME)
        elif not self.insert(measurement):
            health.judge(TOO_LATE)
        if len(self.buffer.history) - self.buffer.done >= MOST_WAITING:
            self.buffer.process()

    def insert(self, measurement: Measurement) -> bool:
        if not self.buffer.insert(measurement):
            return False
        if self.on_measurement is not None:
            self.on_measurement(measurement)
        return True

    def drop(self, sensor: int, reason: str) -> None:
        """Count a message that never became a measurement."""
        health = self.health[sensor]
        health.judge(reason)

    def estimate(self, now: float) -> Estimate | None:
        self.buffer.process()
        self.latest = max(self.clock.stamp(now), self.buffer.newest)
        estimate = self.bank.estimator.estimate(self.latest)
        if estimate is not None:
            if len(self.bank.estimators) > 1:
                self.bank.gaussian_sum.cover(estimate)
            self.limits.apply(estimate)
        return self.restamp(estimate)

    def restamp(self, estimate: Estimate | None) -> Estimate | None:
        if estimate is not None:
            estimate.stamp -= self.clock.set_back
        return estimate

    def local_estimate(self) -> Estimate | None:
        """Where `estimate` has just given None for want of a map pose, one whose local pose and twist are good."""
        return self.restamp(self.estimator.predict(self.latest))

    @property
    def status(self) -> str:
        self.buffer.process()
        status = self.estimator.status(max(self.latest, self.buffer.newest))
        return UNCERTAIN if self.limits.exceeded and status in (TRACKING, DEAD_RECKONING) else status

    @property
    def z_axis(self) -> str:
        return "up" if self.estimator.motion.up > 0.0 else "down"

    def commit(self) -> None:
        """The engine has been changed from outside. Neither a rewind nor a rival may undo that."""
        self.bank.drop_rivals()
        self.buffer.forget()

    def set_mount(self, sensor: int, base_T_sensor: Array) -> None:
        self.buffer.process()
        self.mounts[sensor] = base_T_sensor
        for estimator in self.buffer.estimators():
            estimator.sensors[sensor].set_mount(base_T_sensor)

    def set_pose(self, pose: Array, covariance: Array) -> None:
        """Put the base at x y yaw, or at x y z roll pitch yaw, with a covariance to match."""
        self.buffer.process()
        self.estimator.start_at(np.asarray(pose, float), np.asarray(covariance, float))
        self.commit()

    def search(self) -> None:
        """Forget the pose, and find it again from the measurements."""
        self.buffer.process()
        self.estimator.search()
        self.commit()

    def keep(self, estimate: Estimate) -> SavedState:
        """What a later run needs to `resume` from this estimate."""
        self.buffer.process()
        return keep(self.estimator, self.settings, estimate)

    def resume(self, kept: SavedState) -> None:
        """Call it before the first measurement. `initial_pose` beats the kept pose."""
        resume(self.estimator, self.settings, kept)
        self.commit()

    def particles(self) -> Array | None:
        """Equally weighted rows of x, y, yaw, while a search or the particle filter has any."""
        self.buffer.process()
        return self.estimator.particles()

    def map_estimate(self) -> MapEstimate:
        """The map as it stands now, which without `map_landmarks` is the one that was given."""
        self.buffer.process()
        return (
            MapEstimate.of(self.landmarks)
            if self.estimator.slam_map is None
            else self.estimator.slam_map.map_estimate()
        )

    def reconfigure(self, settings: Settings) -> None:
        """Take the parameters that may change while running."""
        self.buffer.process()
        for sensor, old, new in zip(self.estimator.sensors, self.settings.sensors, settings.sensors, strict=True):
            sensor.gate = settings.gate
            if new != old:
                sensor.configure(new)
        self.settings = self.bank.settings = settings
        self.limits = StddevLimits(settings, self.estimator.relocalizer.needs_heading)
        self.commit()

    def diagnostics(self, now: float) -> Diagnostics:
        datum = self.estimator.earth.datum
        findings = self.findings(now) + self.content_findings()
        return Diagnostics(self.status, self.describe_sensors(), findings, datum._asdict() if datum else None)

    def describe_sensors(self) -> list[SensorDiagnostics]:
        self.buffer.process()
        return [describe(each, self.health[k], self.clock.delay(k)) for k, each in enumerate(self.estimator.sensors)]

    def findings(self, now: float) -> list[Diagnostic]:
        self.buffer.process()
        self.started_at = min(self.started_at, now, *[h.first_heard for h in self.health if h.heard])
        trial = self.bank.trial
        findings = self.geometry + self.clock.findings() + self.estimator.relocalizer.findings()
        findings += self.limits.findings() + self.estimator.delays.findings()
        findings += [*z_axis_findings(self.settings, self.z_axis), *(trial.findings if trial else ())]
        findings += check(self.estimator.sensors, self.health, now, now - self.started_at)
        doubts = self.bank.gaussian_sum.doubts() if len(self.bank.estimators) > 1 else []
        return without_blame(findings, doubts) + doubts

    def content_findings(self) -> list[Diagnostic]:
        """Apart from `findings`, since they cost more than all of those, and seldom change."""
        sampled = enumerate(self.health)
        return [each for k, health in sampled for each in check_contents(self.settings, k, health, self.mounts.get(k))]
