"""The Localizer: measurements go in as they arrive, and estimates come out."""

from collections.abc import Callable

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, isfinite

from kbf_localization.core.arrays import Array
from kbf_localization.diagnostics.map_checks import geometry_findings, z_axis_findings
from kbf_localization.diagnostics.sensor_stats import Health
from kbf_localization.estimator.bank import Bank
from kbf_localization.estimator.estimator import Engine
from kbf_localization.estimator.measurement_buffer import Rewinder
from kbf_localization.estimator.saved_state import Keepsake, keep, preset, resume
from kbf_localization.estimator.time_sync.sync import Clock
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.diagnostics import Diagnostics, Finding, SensorDiagnostics
from kbf_localization.records.estimate import Estimate
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.monitor import check, check_contents, describe, patience
from kbf_localization.settings.schema import Settings
from kbf_localization.slam.map import Chart

if not cython.compiled:
    from kbf_localization.estimator.time_sync.sync import JUMPED

TOO_LATE = "older than the rewind window"
NO_TIME = "no usable time"
MOST_WAITING = 4096  # measurements, for a caller that seldom asks for an estimate


class Localizer:
    """`now` is always on the clock that measurements are received by.

    `witness` is given each measurement that is accepted, with its stamp on the common clock. `seeds` has the
    heading that won each contest, by the stamp at which that began.
    """

    latest: float
    bank: Bank
    resets: int

    def __init__(self, settings: Settings, landmarks: Landmarks) -> None:
        self.settings = settings
        self.landmarks = landmarks
        self.clock = Clock(settings)
        self.health = [Health(patience(sensor)) for sensor in settings.sensors]
        self.geometry = list(geometry_findings(settings, landmarks))
        self.mounts: dict[int, Array] = {}
        self.witness: Callable[[Measurement], None] | None = None
        self.started_at = INFINITY
        self.reset()

    def reset(self) -> None:
        """Forget the pose and all that was learned. Mounts, counts and the datum stay."""
        self.bank = Bank(self.new_engine, self.settings, self.landmarks)
        self.rewinder = Rewinder(self.bank, self.health, self.settings.rewind_window)
        self.latest = -INFINITY
        self.seeds: dict[float, float] = {}
        self.resets += 1

    @property
    def engine(self) -> Engine:
        return self.bank.engine

    def new_engine(self, settings: Settings, landmarks: Landmarks | None = None) -> Engine:
        """One that has fused nothing, with the mounts and the datum known so far."""
        engine = Engine(settings, self.landmarks if landmarks is None else landmarks)
        engine.earth.adopt(None if self.bank is None else self.engine.earth.datum)
        preset(engine)
        for sensor, mount in self.mounts.items():
            engine.sensors[sensor].set_mount(mount)
        return engine

    def start_over(self) -> None:
        """`reset`, but the local pose carries on, unless it is the only pose that there is to forget."""
        self.rewinder.settle()
        before = self.engine.motion
        self.reset()
        if self.settings.tied_to_map:
            self.engine.motion.carry_on(before)
            self.commit()

    def add(self, measurement: Measurement) -> None:
        if not 0 <= measurement.sensor < len(self.health):
            raise IndexError(f"there is no sensor {measurement.sensor}")
        measurement = measurement.copy()
        health = self.health[measurement.sensor]
        health.hear(measurement)
        if self.clock.align(measurement) == JUMPED:
            self.rewinder.settle()
            self.reset()
            for earlier in self.clock.backlog:
                earlier.judged = True  # it was counted when it came
                if isfinite(earlier.stamp):
                    self.insert(earlier)
        if not isfinite(measurement.stamp):
            health.judge(NO_TIME)
        elif not self.insert(measurement):
            health.judge(TOO_LATE)
        if len(self.rewinder.history) - self.rewinder.done >= MOST_WAITING:
            self.rewinder.settle()

    def insert(self, measurement: Measurement) -> bool:
        if not self.rewinder.insert(measurement):
            return False
        if self.witness is not None:
            self.witness(measurement)
        return True

    def drop(self, sensor: int, reason: str) -> None:
        """Count a message that never became a measurement."""
        health = self.health[sensor]
        health.judge(reason)

    def estimate(self, now: float) -> Estimate | None:
        self.rewinder.settle()
        if self.bank.seeds != self.seeds:
            self.seeds.clear()
            self.seeds.update(self.bank.seeds)
        self.latest = max(self.clock.stamp(now), self.rewinder.newest)
        estimate = self.bank.engine.estimate(self.latest)
        if self.bank.contest is not None and estimate is not None:
            self.bank.contest.blend(estimate)
        return estimate

    def local_estimate(self) -> Estimate | None:
        """Where `estimate` has just given None for want of a map pose, one whose local pose and twist are good."""
        return self.engine.predict(self.latest)

    @property
    def status(self) -> str:
        self.rewinder.settle()
        return self.engine.status(max(self.latest, self.rewinder.newest))

    @property
    def z_axis(self) -> str:
        return "up" if self.engine.motion.up > 0.0 else "down"

    def commit(self) -> None:
        """The engine has been changed from outside. Neither a rewind nor a rival may undo that."""
        self.bank.end_contest()
        self.rewinder.forget()

    def set_mount(self, sensor: int, base_T_sensor: Array) -> None:
        self.rewinder.settle()
        self.mounts[sensor] = base_T_sensor
        for engine in self.rewinder.engines():
            engine.sensors[sensor].set_mount(base_T_sensor)

    def set_pose(self, pose: Array, covariance: Array) -> None:
        """Put the base at x y yaw, or at x y z roll pitch yaw, with a covariance to match."""
        self.rewinder.settle()
        self.engine.start_at(np.asarray(pose, float), np.asarray(covariance, float))
        self.commit()

    def search(self) -> None:
        """Forget the pose, and find it again from the measurements."""
        self.rewinder.settle()
        self.engine.search()
        self.commit()

    def keep(self, estimate: Estimate) -> Keepsake:
        """What a later run needs to `resume` from this estimate."""
        self.rewinder.settle()
        return keep(self.engine, self.settings, estimate)

    def resume(self, kept: Keepsake) -> None:
        """Call it before the first measurement. `initial_pose` beats the kept pose."""
        resume(self.engine, self.settings, kept)
        self.commit()

    def particles(self) -> Array | None:
        """Equally weighted rows of x, y, yaw, while a search or the particle filter has any."""
        self.rewinder.settle()
        return self.engine.particles()

    def chart(self) -> Chart:
        """The map as it stands now, which without `map_landmarks` is the one that was given."""
        self.rewinder.settle()
        return Chart.of(self.landmarks) if self.engine.atlas is None else self.engine.atlas.chart()

    def reconfigure(self, settings: Settings) -> None:
        """Take the parameters that may change while running."""
        self.rewinder.settle()
        for sensor, old, new in zip(self.engine.sensors, self.settings.sensors, settings.sensors, strict=True):
            sensor.gate = settings.gate
            if new != old:
                sensor.configure(new)
        self.settings = self.bank.settings = settings
        self.commit()

    def diagnostics(self, now: float) -> Diagnostics:
        datum = self.engine.earth.datum
        findings = self.findings(now) + self.content_findings()
        return Diagnostics(self.status, self.describe_sensors(), findings, datum._asdict() if datum else None)

    def describe_sensors(self) -> list[SensorDiagnostics]:
        self.rewinder.settle()
        return [describe(each, self.health[k], self.clock.delay(k)) for k, each in enumerate(self.engine.sensors)]

    def findings(self, now: float) -> list[Finding]:
        self.rewinder.settle()
        self.started_at = min(self.started_at, now, *[h.first_heard for h in self.health if h.heard])
        trial = self.bank.trial
        findings = self.geometry + self.clock.findings() + self.engine.finder.findings()
        findings += [*z_axis_findings(self.settings, self.z_axis), *(trial.findings if trial else ())]
        for sensor, health in zip(self.engine.sensors, self.health, strict=True):
            findings += check(sensor, health, now, now - self.started_at)
        return findings

    def content_findings(self) -> list[Finding]:
        """Apart from `findings`, since they cost more than all of those, and seldom change."""
        sampled = enumerate(self.health)
        return [each for k, health in sampled for each in check_contents(self.settings, k, health, self.mounts.get(k))]
