"""Turns a sensor's counts and innovations into diagnostics and findings."""

from collections.abc import Iterator
from math import inf

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.records.diagnostics import Diagnostic, SensorDiagnostics
from kbf_localization.sensors.base import IMPOSSIBLE, NOT_FINITE, Sensor
from kbf_localization.sensors.message_checks import check_covariance, check_upright
from kbf_localization.sensors.sensor_stats import SensorStats
from kbf_localization.settings.schema import Settings

LATELY = 10.0  # s
PATIENCE = 3.0  # s
OVERCONFIDENT_NIS = 2.5
ENOUGH = 30  # messages or innovations to judge by
LEARNED = 400  # innovations, by which those from before the noise was learned have faded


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
    found = []
    name, topic = sensor.settings.name, sensor.settings.topic
    silence = now - health.last_heard
    if not health.received:
        return [diagnose("no_data.quiet", name, topic=topic)] if running_for > PATIENCE else []
    if health.is_gap(silence):
        found.append(diagnose("silent", name, topic=topic, silence=silence))
    if health.gaps:
        found.append(diagnose("gaps", name, topic=topic, gaps=health.gaps, longest=health.longest_gap))
    if health.received >= ENOUGH and health.recent_drops > 0.5:
        case = "dropping.all" if health.recent_drops > 0.95 else "dropping"
        found.append(diagnose(case, name, topic=topic, share=health.recent_drops, reason=health.last_reason))
    bad = [reason for reason in (NOT_FINITE, IMPOSSIBLE) if abs(now - health.dropped_at.get(reason, inf)) < LATELY]
    if bad:
        counts = ", ".join([f"{health.dropped[reason]} × {reason}" for reason in bad])
        found.append(diagnose("bad_values", name, topic=topic, counts=counts))
    enough = LEARNED if sensor.settings.learn else ENOUGH
    if sensor.innovations.count >= enough and sensor.innovations.recent_square > OVERCONFIDENT_NIS:
        advice = "overconfident.learned" if sensor.settings.learn else "overconfident.fixed"
        found.append(diagnose(advice, name, topic=topic, nis=sensor.innovations.recent_square))
    return found + sensor.findings()


def check_contents(settings: Settings, number: int, health: SensorStats, mount: Array | None) -> Iterator[Diagnostic]:
    sensor, base_R_sensor = settings.sensors[number], np.eye(3) if mount is None else mount[:3, :3]
    if health.samples:
        yield from check_covariance(sensor, health.samples[-1], base_R_sensor)
    if sensor.traits.inertial and settings.motion == "planar":
        yield from check_upright(sensor, health.samples, base_R_sensor)
