"""Turns a sensor's counts and innovations into diagnostics and findings."""

from collections.abc import Iterator
from math import inf

import numpy as np

from kbf_localization.core.arrays import Array
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.records.diagnostics import OK, Diagnostic, SensorDiagnostics
from kbf_localization.sensors.base import IMPOSSIBLE, NOT_FINITE, OUTLIER, Sensor
from kbf_localization.sensors.message_checks import check_covariance, check_upright
from kbf_localization.sensors.sensor_stats import SensorStats
from kbf_localization.settings.schema import Settings

LATELY = 10.0  # s for which a bad value is reported
RECENT = 3.0  # s for which anything else that has ended is reported, and a first message is waited for
OVERCONFIDENT_NIS = 2.5  # errors are then over one and a half times what is claimed
NEARLY_ALL = 0.95  # of a sensor's messages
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


def check(sensors: list[Sensor], stats: list[SensorStats], now: float, running_for: float) -> list[Diagnostic]:
    """A fault makes every sensor misfit. So misfits are reported only while no fault has been named."""
    named = [sensor.findings() if health.received else [] for sensor, health in zip(sensors, stats, strict=True)]
    rates = [k for k, sensor in enumerate(sensors) if not sensor.settings.ties_to_map]
    wheels = next((k for k in rates if "vx" in sensors[k].settings.axes), None)
    if any(is_fault(each) for k in rates for each in named[k]):  # positions are bound to leave such odometry
        named = [[each for each in findings if each.code != "pose_jumped"] for findings in named]
    elif wheels is not None and sensors[wheels].motion.time - sensors[wheels].motion.slip.seen_at < RECENT:
        settings = sensors[wheels].settings
        named[wheels].append(diagnose("wheel_slip.position", settings.name, topic=settings.topic))
    explained = any(is_fault(each) for findings in named for each in findings)
    found: list[Diagnostic] = []
    for sensor, health, findings in zip(sensors, stats, named, strict=True):
        found += check_messages(sensor, health, now, running_for)
        useless = health.fused < (1.0 - NEARLY_ALL) * health.received  # an error, whatever else is said
        if useless or not (explained if health.last_reason == OUTLIER else any(map(is_fault, findings))):
            found += check_drops(sensor, health)
        found += [*(() if explained else check_innovations(sensor)), *findings]
    return found


def is_fault(finding: Diagnostic) -> bool:
    return finding.level != OK and finding.code != "unknown_heading"


def check_messages(sensor: Sensor, health: SensorStats, now: float, running_for: float) -> Iterator[Diagnostic]:
    name, topic, silence = sensor.settings.name, sensor.settings.topic, now - health.last_heard
    if not health.received:
        if running_for > RECENT:
            yield diagnose("no_data.quiet", name, topic=topic)
        return
    if health.is_gap(silence):
        yield diagnose("silent", name, topic=topic, silence=silence)
    if health.gaps:
        yield diagnose("gaps", name, topic=topic, gaps=health.gaps, longest=health.longest_gap)
    bad = [reason for reason in (NOT_FINITE, IMPOSSIBLE) if abs(now - health.dropped_at.get(reason, inf)) < LATELY]
    if bad:
        counts = ", ".join([f"{health.dropped[reason]} × {reason}" for reason in bad])
        yield diagnose("bad_values", name, topic=topic, counts=counts)


def check_drops(sensor: Sensor, health: SensorStats) -> Iterator[Diagnostic]:
    share, reason = health.recent_drops, health.last_reason
    if health.received >= ENOUGH and share > 0.5 and not health.last_heard - health.dropped_at[reason] > RECENT:
        case = "dropping.all" if share > NEARLY_ALL else "dropping"
        yield diagnose(case, sensor.settings.name, topic=sensor.settings.topic, share=share, reason=reason)


def check_innovations(sensor: Sensor) -> Iterator[Diagnostic]:
    """A rate whose noise is learned misfits only the motion model, which any sudden start does."""
    settings, innovations = sensor.settings, sensor.innovations
    judged = innovations.count >= LEARNED and settings.ties_to_map if settings.learn else innovations.count >= ENOUGH
    if judged and innovations.recent_square > OVERCONFIDENT_NIS:
        case = "overconfident.learned" if settings.learn else "overconfident.fixed"
        yield diagnose(case, settings.name, topic=settings.topic, nis=innovations.recent_square)


def check_contents(settings: Settings, number: int, health: SensorStats, mount: Array | None) -> Iterator[Diagnostic]:
    sensor, base_R_sensor = settings.sensors[number], np.eye(3) if mount is None else mount[:3, :3]
    if health.samples:
        yield from check_covariance(sensor, health.samples[-1], base_R_sensor)
    if sensor.traits.inertial and settings.motion == "planar":
        yield from check_upright(sensor, health.samples, base_R_sensor)
