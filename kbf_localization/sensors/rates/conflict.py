"""What two rate sources that disagree are likely to suffer from, and the hypothesis that believes the other one."""

from functools import partial
from math import log, sqrt
from typing import Any

from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.process.alternative import Alternative
from kbf_localization.records.diagnostics import Diagnostic

AXIS_NAMES = ("vx", "vy", "vz", "vroll", "vpitch", "vyaw", "ax", "ay", "az")
# Causes. The first three come and go, and the others are in how the sensor is set up.
NONE, SLIP, FROZEN, RACING, SIGN, DEGREES, BLIND = range(7)
# How common each is in wheels and in a gyro, beside wheel slip. Only the ratio of two sources' figures counts.
PRIORS = {SLIP: (1.0, 1e-3), FROZEN: (30.0, 1e3), RACING: (1e3, 1e3), SIGN: (1e3, 3e3), DEGREES: (1e9, 1e9)}
PRIORS[BLIND] = PRIORS[RACING]
BLAMING = ("wheel_slip", "disagrees", "wrong_sign", "gyro_disagrees", "frozen", "dropping", "overconfident")
UNLIKELY = log(0.01)  # the odds of one more fault at once. With no map to raise them, lower ones are not followed
HOPELESS = log(1e-4)  # and these never are
CORRELATED = 0.8  # two sources whose correlation is beyond this report the same motion
LEAST_MOTION = 0.02  # m²/s or rad²/s, about a tenth of a second of a turn, from which a correlation means something
SKID = 3.0  # times the true turn that skid-steered wheels may report
FAR_MORE = 10.0  # times another's rate, and 1 m/s or rad/s besides, which no slip explains
REPEATS = 5  # equal readings in a row that make a source suspect in a conflict


def cause(source: Any, other: Any, own: float, theirs: float, both: float) -> int:
    """The likeliest cause if `source` is the wrong one of two rate axes, given the integrals of `RateHealth`."""
    ours, its = source.statistics, other.statistics
    if min(own, theirs) > 0.0 and max(own, theirs) > LEAST_MOTION:
        correlation, ratio = both / sqrt(own * theirs), sqrt(own / theirs)
        if correlation < -CORRELATED and 1.0 / SKID < ratio < SKID:
            return SIGN
        if source.axis >= 3 and abs(correlation) > CORRELATED and 0.5 < ratio / 57.3 < 2.0:
            return DEGREES
    if source.health.repeats >= REPEATS > other.health.repeats and (ours.last or not other.gyro or source.gyro):
        return FROZEN
    unmoved = its.goes_both_ways() and its.span() > SKID * ours.span() and FAR_MORE * abs(both) < theirs
    if source.gyro and (unmoved or (source.cause == BLIND and SKID * abs(both) < theirs)):
        return BLIND
    racing = (source.gyro or not other.gyro) and abs(ours.last) > 1.0 + FAR_MORE * abs(its.last)
    return RACING if racing and other.health.repeats < REPEATS else SLIP


def causes(source: Any, leader: Any) -> tuple[int, int]:
    health = source.health
    return (
        cause(source, leader, health.own, health.other, health.both),
        cause(leader, source, health.other, health.own, health.both),
    )


def log_odds(source: Any, leader: Any, own: int, theirs: int) -> float:
    """That the leader is wrong, with the third sources that agree with it, and not those that contradict it."""
    sides = [
        1 if each.health.healthy < 0.5 else -1 for each in source.peers if each is not leader and each.is_witness()
    ]
    against = log(PRIORS[own][source.gyro]) + sum(sides) * UNLIKELY
    return log(PRIORS[theirs][leader.gyro]) - against


def alternative(source: Any, leader: Any, own: int, theirs: int) -> Alternative:
    ours, its, axis = source.sensor.settings.name, leader.sensor.settings.name, AXIS_NAMES[source.axis]
    odds = log_odds(source, leader, own, theirs)
    name, kept = "wrong_sign.undecided" if own == SIGN else "disagrees.undecided", ours if odds > 0.0 else its
    doubt = diagnose(name, f"{its}, {ours}", first=its, second=ours, kept=kept, axis=axis)
    assume = partial(believe, ours, its, source.axis, theirs, own)
    return Alternative(f"{ours} over {its} on {axis}, {own} {theirs}", odds, assume, doubt=doubt)


def believe(name: str, over: str, axis: int, theirs: int, own: int, estimator: Any) -> None:
    source, leader = (
        next(each for each in sensor.rate_axes if each.axis == axis)
        for wanted in (name, over)
        for sensor in estimator.sensors
        if sensor.settings.name == wanted
    )
    source.take_lead(leader, theirs, own)


def is_proven(source: Any) -> bool:
    """Wheels are not said to slip on the word of a gyro that has yet to show any of their turns."""
    leader, health = source.leader(), source.health
    if source.cause > SLIP or leader is None or not leader.gyro:
        return True
    return leader.statistics.goes_both_ways() or FAR_MORE * abs(health.both) >= health.own


def finding(source: Any) -> Diagnostic:
    """Of a source that is held to be the wrong one."""
    health, settings, leader = source.health, source.sensor.settings, source.leader() or next(iter(source.peers), None)
    kept = leader.sensor.settings.name if leader else ""
    factor = health.both / (health.other or 1.0)
    if source.cause == SIGN:
        code = "wrong_sign.decided"
    elif source.cause == DEGREES:
        code = "wrong_units.yaw_rate"
    elif source.cause in (FROZEN, BLIND):
        code = "frozen" if source.cause == FROZEN else "gyro_disagrees"
    else:
        code = "wheel_slip.rates" if settings.traits.wheeled else "disagrees.decided"
    return diagnose(code, settings.name, topic=settings.topic, axis=AXIS_NAMES[source.axis], kept=kept, factor=factor)


def without_blame(findings: list[Diagnostic], doubts: list[Diagnostic]) -> list[Diagnostic]:
    """While a doubt names two sensors, neither is blamed alone."""
    suspects = {name for each in doubts if ", " in each.source for name in each.source.split(", ")}
    return [each for each in findings if each.source not in suspects or each.code not in BLAMING]
