"""Drives a `Pipeline` from a bag, as a node drives it from its topics."""

import math
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import cycle, pairwise
from pathlib import Path
from typing import Any, Protocol

from kbf_localization.core.arrays import Array
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.diagnostics.intervals import START_UP, DiagnosticIntervals
from kbf_localization.errors import InputError
from kbf_localization.io.bags.reader import Bag, absolute
from kbf_localization.io.bags.types import definitions_of
from kbf_localization.io.tf.static_tree import STATIC_TOPIC
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.diagnostics import OK, Diagnostic, Diagnostics, SensorDiagnostics
from kbf_localization.records.estimate import Estimate
from kbf_localization.runtime.find_sensors import describe_missing, match_topics
from kbf_localization.runtime.pipeline import Feed, Pipeline, fan_out
from kbf_localization.runtime.ticker import Ticker

LOOK_PERIOD = 2.0  # s of bag time
LOOKS_A_SAMPLE = 30


class Observer(Protocol):
    def add(self, estimate: Estimate, truth: Any, /) -> None: ...

    def add_particles(self, particles: Callable[[], Array | None], /) -> None: ...

    def add_sensors(self, sensors: list[SensorDiagnostics], /) -> None: ...


@dataclass
class Replay:
    """How a replay ended. `duration` is the time that its ticks span, and `truth` holds the scores.

    `landmarks` are as they stand at the end. `statuses` has the seconds spent in each.
    """

    diagnostics: Diagnostics
    truth: dict[str, Any] | None
    duration: float
    messages: int
    rows: int
    landmarks: Landmarks = field(default_factory=Landmarks)
    statuses: dict[str, float] = field(default_factory=dict)
    spells: DiagnosticIntervals = field(default_factory=DiagnosticIntervals)


def replay(
    pipeline: Pipeline,
    bag: Bag | Path | str,
    progress: Callable[[int, int], None] | None = None,
    write: Callable[[Estimate], None] = lambda _: None,
    observer: Observer | None = None,
) -> Replay:
    """Tick at whole multiples of 1 / rate of bag time, each after the messages received by then.

    `write` and `observer` get each estimate, and `observer` the sensors' counts once a second of bag time.
    `progress` gets the messages done and their total.
    """
    rate, spells = pipeline.settings.rate, DiagnosticIntervals()
    samples = cycle([True] + [False] * (LOOKS_A_SAMPLE - 1))

    def observed_tick(now: float) -> Estimate | None:
        estimate = pipeline.tick(now)
        if observer is not None and estimate is not None:
            observer.add(estimate, pipeline.truth)
            observer.add_particles(pipeline.localizer.particles)
            if ticker.ticks % math.ceil(rate) == 0:
                observer.add_sensors(pipeline.localizer.describe_sensors())
        return estimate

    def look(now: float) -> None:
        if (elapsed := ticker.ticks / rate) > START_UP:
            spells.look(pipeline.findings(now, next(samples)), elapsed)
        if progress is not None:
            progress(ticker.messages, total)

    tick = pipeline.tick if observer is None else observed_tick
    ticker: Ticker = Ticker(rate, tick, write, look, math.ceil(LOOK_PERIOD * rate))
    with nullcontext(bag) if isinstance(bag, Bag) else Bag(bag) as source:
        feeds, findings = connect(pipeline, source)
        total = sum(source.topics[topic].count for topic in feeds)
        ticker.run(source.messages(feeds), feeds)
    findings += [diagnose("silence", "bag", length=length, end=end) for length, end in ticker.silences]
    duration = ticker.ticks / rate
    spells.look(pipeline.findings(ticker.now), duration)
    diagnostics = pipeline.diagnostics(ticker.now)
    diagnostics.findings[:0] = findings
    if not ticker.rows:
        raise InputError(f"{source.path}: no estimate came of it.\n{_why_no_estimate(diagnostics, ticker.ticks)}")
    truth = None if pipeline.truth is None else pipeline.truth.summary()
    landmarks = pipeline.localizer.map_estimate().landmarks
    return Replay(
        diagnostics, truth, duration, ticker.messages, ticker.rows, landmarks, _seconds_in(ticker, rate), spells
    )


def _seconds_in(ticker: Ticker, rate: float) -> dict[str, float]:
    ticks: Counter[str] = Counter()
    for (start, status), (end, _) in pairwise([*ticker.statuses, (ticker.ticks, "")]):
        ticks[status] += end - start
    return {status: count / rate for status, count in ticks.most_common() if count}


def connect(pipeline: Pipeline, bag: Bag) -> tuple[dict[str, Feed], list[Diagnostic]]:
    """A feed for each of the bag's topics that is used, and what is amiss."""
    sensors = pipeline.settings.sensors
    names = match_topics(pipeline.topics, bag)
    present = {topic: name for topic, name in names.items() if name in bag.topics and bag.topics[name].count}
    findings = list(bag.findings)
    for topic, name in names.items():
        users = [sensor.name for sensor in sensors if sensor.topic == topic]
        source = users[0] if users else "ground_truth"
        if topic not in present:
            why = describe_missing(name, pipeline.topics[topic], bag)
            findings.append(diagnose("missing_topic" if users else "missing_topic.truth", source, why=why))
        elif name != absolute(topic):
            findings.append(diagnose("namespace", source, topic=topic, name=name))
    if not any(sensor.topic in present for sensor in sensors):
        raise InputError(f"{bag.path}: has none of the sensors' topics. Correct `topic`.\n{_listed(findings)}")

    # Namespaced robots often keep a tree of their own.
    homes = {name.removesuffix(absolute(topic)) for topic, name in present.items()} | {""}
    present |= {name: name for name in sorted(home + STATIC_TOPIC for home in homes) if name in bag.topics}
    feeds: dict[str, list[Feed]] = {}
    for topic, name in present.items():
        configured = next((sensor.type for sensor in sensors if sensor.topic == topic and sensor.type), None)
        try:
            type_name, definitions = definitions_of(bag.topics[name], configured)
            feeds.setdefault(name, []).append(pipeline.connect(topic, type_name, definitions, bag.topics[name].ros1))
        except InputError as error:
            raise InputError(f"{bag.path}: {error}") from None
    return {name: fan_out(each) for name, each in feeds.items()}, findings


def _why_no_estimate(diagnostics: Diagnostics, ticks: int) -> str:
    lines = [_listed([finding for finding in diagnostics.findings if finding.level > OK])]
    for sensor in diagnostics.sensors:
        dropped = "".join(f", {count} dropped ({reason})" for reason, count in sensor.dropped.items())
        lines.append(f"  {sensor.name}: {sensor.received} received, {sensor.fused} fused{dropped}")
    lines.append(
        "Check the landmarks' ids and the field mapping, or set `initial_pose`."
        if ticks
        else "The bag is shorter than one output period; raise `rate`."
    )
    return "\n".join(filter(None, lines))


def _listed(findings: list[Diagnostic]) -> str:
    return "\n".join(f"  {finding.source}: {finding.message}" for finding in findings)
