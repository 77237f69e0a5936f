"""Turns a sensor's counts and residuals into diagnostics and findings."""

from collections.abc import Iterator
from math import inf

import cython
import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.diagnostics.message_checks import check_covariance, check_upright
from kbf_localization.records.diagnostics import ERROR, OK, WARNING, Diagnostic, SensorDiagnostics
from kbf_localization.sensors.base import IMPOSSIBLE, NOT_FINITE
from kbf_localization.settings.schema import SensorSettings, Settings

if not cython.compiled:
    from kbf_localization.diagnostics.sensor_stats import SensorStats
    from kbf_localization.sensors.base import Sensor

LATELY = 10.0  # s
PATIENCE = 3.0  # s
OVERCONFIDENT_NIS = 2.5
ENOUGH = 30  # messages or residuals to judge by


def patience(sensor: SensorSettings) -> float:
    """The longest silence that is never remarked on. Landmarks go out of sight, and commands stop with the robot."""
    return {"range": PATIENCE, "gnss": PATIENCE, "pose": PATIENCE, "command": inf}.get(sensor.kind, 0.5)


def describe(sensor: Sensor, health: SensorStats, delay: float | None) -> SensorDiagnostics:
    settings, innovations = sensor.settings, sensor.innovations
    return SensorDiagnostics(
        name=settings.name,
        kind=settings.kind,
        topic=settings.topic,
        rate=health.rate(),
        delay=delay,
        received=health.received,
        fused=health.fused,
        dropped=dict(health.dropped),
        residuals=innovations.count,
        nis=innovations.squares / innovations.count if innovations.count else None,
        log_likelihood=innovations.log_likelihood / innovations.count if innovations.count else None,
        within_3_sigma=innovations.within_3_sigma / innovations.judged if innovations.judged else None,
        noise=sensor.noise(),
        calibration=sensor.calibration(),
    )


def check(sensor: Sensor, health: SensorStats, now: float, running_for: float) -> list[Diagnostic]:
    """Compiled, since a replay asks all along."""
    found = []
    name, topic = sensor.settings.name, sensor.settings.topic
    silence = now - health.last_heard
    if not health.received:
        if running_for > PATIENCE:
            found.append(
                Diagnostic(WARNING, name, "no_data", f"Nothing has come on {topic}. Check the topic and its driver.")
            )
        return found
    if health.is_gap(silence):
        message = f"{topic} has been silent for {silence:.1f} s. The other sensors carry on until it resumes."
        found.append(Diagnostic(WARNING, name, "silent", message))
    if health.gaps:
        message = f"{topic} has had {health.gaps} gap(s), the longest {health.longest_gap:.1f} s."
        found.append(
            Diagnostic(OK, name, "gaps", f"{message} If it should be steady, check its driver and the network.")
        )
    if health.received >= ENOUGH and health.recent_drops > 0.5:
        message = f"{health.recent_drops:.0%} of recent readings on {topic} were not fused: {health.last_reason}."
        found.append(Diagnostic(ERROR if health.recent_drops > 0.95 else WARNING, name, "dropping", message))
    bad = [reason for reason in (NOT_FINITE, IMPOSSIBLE) if abs(now - health.dropped_at.get(reason, inf)) < LATELY]
    if bad:
        counts = ", ".join([f"{health.dropped[reason]} × {reason}" for reason in bad])
        found.append(
            Diagnostic(WARNING, name, "bad_values", f"Readings on {topic} were dropped ({counts}). Check its driver.")
        )
    if sensor.innovations.count >= ENOUGH and sensor.innovations.recent_square > OVERCONFIDENT_NIS:
        message = (
            f"The filter is overconfident: NIS on {topic} is {sensor.innovations.recent_square:.1f}, not near 1. "
            + ("Check its mount and delay." if sensor.settings.learn else "Raise its `stddev`, or set `learn: true`.")
        )
        found.append(Diagnostic(WARNING, name, "overconfident", message))
    return found + sensor.findings()


def check_contents(settings: Settings, number: int, health: SensorStats, mount: Array | None) -> Iterator[Diagnostic]:
    sensor, base_R_sensor = settings.sensors[number], np.eye(3) if mount is None else mount[:3, :3]
    if health.samples:
        yield from check_covariance(sensor, health.samples[len(health.samples) - 1], base_R_sensor)
    if sensor.kind == "imu" and settings.motion == "planar":
        yield from check_upright(sensor, health.samples, base_R_sensor)
