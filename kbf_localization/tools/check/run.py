"""Gathers every finding that a node would raise on a bag, or on its parameters alone."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from kbf_localization.diagnostics.catalogue import diagnose, lead
from kbf_localization.diagnostics.intervals import START_UP, DiagnosticIntervals
from kbf_localization.io.bags.reader import Bag
from kbf_localization.io.bags.types import definitions_of
from kbf_localization.io.tf import ownership as tf_ownership
from kbf_localization.io.tf.static_tree import transform_reader
from kbf_localization.maps.geodetic import Datum
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.diagnostics import ERROR, Diagnostic, SensorDiagnostics
from kbf_localization.records.measurement import Measurement
from kbf_localization.runtime.pipeline import Feed, Pipeline
from kbf_localization.runtime.replay import connect
from kbf_localization.sensors.message_checks import check_upright, level_mount, upward
from kbf_localization.settings.schema import SensorSettings, Settings

TICK = 0.1  # s
TICKS_A_LOOK = 5
CLOCKS_APART = 10.0  # s
MOST_IDS = 1000
# With no landmarks, all that can be said of ranges is when and where they were taken.
NEED_NO_LANDMARKS = ("stamps_", "unknown_frame", "no_frame", "several_frames", "no_data", "silent", "gaps")


@dataclass
class Inspection:
    """`ids` counts the sightings of each landmark, and `mounts` has those that gravity suggests, by sensor.

    `datum` is the one that the fixes were placed by, unless the landmarks gave it.
    """

    spells: DiagnosticIntervals = field(default_factory=DiagnosticIntervals)
    sensors: list[SensorDiagnostics] = field(default_factory=list)
    ids: dict[str, Counter[str]] = field(default_factory=dict)
    mounts: dict[str, tuple[float, ...]] = field(default_factory=dict)
    duration: float = 0.0
    datum: Datum | None = None

    @property
    def has_errors(self) -> bool:
        return any(spell.finding.level == ERROR for spell in self.spells.values())


def inspect(settings: Settings, landmarks: Landmarks, bag: Bag | None = None) -> Inspection:
    pipeline, inspection = Pipeline(settings, landmarks), Inspection()
    parents: dict[str, set[str]] = {}
    if bag is None:
        inspection.spells.note([each for each in pipeline.diagnostics(0.0).findings if each.source != "filter"])
    else:
        _run(pipeline, bag, inspection, parents)
    inspection.spells.note(_tf_findings(pipeline, parents))
    if settings.lacks_landmarks:
        inspection.spells.note([diagnose("no_landmarks", "landmarks")])
    heard = {name for ids in inspection.ids.values() for name in ids}
    if heard and (unheard := [name for name in landmarks.ids if name not in heard]):
        ids = ", ".join(unheard[:8])
        inspection.spells.note([diagnose("unheard_landmarks", "landmarks", count=len(unheard), ids=ids)])
    return inspection


def _run(pipeline: Pipeline, bag: Bag, inspection: Inspection, parents: dict[str, set[str]]) -> None:
    localizer, sensors = pipeline.localizer, pipeline.settings.sensors
    inspection.ids = {sensor.name: Counter() for sensor in sensors if sensor.traits.sees_landmarks}
    unjudged = {"filter", *inspection.ids} if pipeline.settings.lacks_landmarks else set()
    spatial = pipeline.settings.motion == "spatial"
    free_imus = [number for number, sensor in enumerate(sensors) if spatial and sensor.traits.inertial]

    def take(measurement: Measurement) -> None:
        if measurement.landmark is not None and len(ids := inspection.ids[sensors[measurement.sensor].name]) < MOST_IDS:
            ids[measurement.landmark] += 1
        localizer.add(measurement)

    def look(now: float) -> None:
        diagnostics = pipeline.diagnostics(now)
        inspection.sensors = diagnostics.sensors
        findings = [
            each
            for each in diagnostics.findings
            if (each.source not in unjudged or each.code.startswith((*NEED_NO_LANDMARKS, "time_jump", "unreadable")))
            and (each.source, "missing_topic") not in inspection.spells
        ]
        inspection.spells.look(findings, max(now - start, 0.0))
        for number in [each for each in free_imus if upward(localizer.health[each].samples) is not None]:
            free_imus.remove(number)
            if number not in pipeline.mounts.placed:
                _level(sensors[number], localizer.health[number].samples, inspection)

    pipeline.take_measurement = take
    feeds, findings = connect(pipeline, bag)
    inspection.spells.note(findings)
    for name in bag.topics:
        if name.endswith("/tf") and any(topic.startswith(name.removesuffix("tf")) for topic in feeds):
            feeds[name] = _tf_feed(bag, name, parents)
    start, due, received, ticks = math.inf, -math.inf, 0.0, 0
    for topic, received, data in bag.messages(feeds):
        start = min(start, received)
        if received >= due:
            due, ticks = received + TICK, ticks + 1
            pipeline.tick(received)
            if ticks % TICKS_A_LOOK == 0 and received - start > START_UP:
                look(received)
        feeds[topic](data, received)
    look(received)
    inspection.datum = None if localizer.landmarks.datum else localizer.estimator.earth.datum
    inspection.duration = max(received - start, 0.0)
    inspection.spells.note(_clock_findings(localizer.clock.stamp(received) - received))
    for number, sensor in enumerate(sensors):
        spell, up = inspection.spells.get((sensor.name, "imu_tilted")), upward(localizer.health[number].samples)
        if spell and spell.lasting and up is not None and number not in pipeline.mounts.placed and not spatial:
            inspection.mounts[sensor.name] = level_mount(up)


def _level(imu: SensorSettings, samples: Collection[Measurement], inspection: Inspection) -> None:
    """A spatial base may turn any way later, but it starts level."""
    if (tilted := list(check_upright(imu, samples, np.eye(3)))) and (up := upward(samples)) is not None:
        inspection.spells.note(tilted)
        inspection.mounts[imu.name] = level_mount(up)


def _tf_feed(bag: Bag, topic: str, parents: dict[str, set[str]]) -> Feed:
    reader = transform_reader(*definitions_of(bag.topics[topic]), bag.topics[topic].ros1)

    def feed(data: bytes, received: float) -> None:
        reader.read(data)
        for parent, child, *_ in reader.items():
            parents.setdefault(child.lstrip("/"), set()).add(parent.lstrip("/"))

    return feed


def _tf_findings(pipeline: Pipeline, parents: dict[str, set[str]]) -> list[Diagnostic]:
    settings, tree = pipeline.settings, pipeline.mounts
    base = tf_ownership.body_root(settings, tree)
    given, findings = {}, []
    for child in (settings.odom_frame, base):
        if names := sorted(parents.get(child, set()) | set(filter(None, [tree.parent_of(child)]))):
            given[child] = settings.odom_frame if settings.odom_frame in names else names[0]
        if len(names) > 1:
            findings.append(diagnose("two_parents", "tf", child=child, parents=", ".join(names)))
    return findings + tf_ownership.findings(settings, base, given)


def _clock_findings(offset: float) -> list[Diagnostic]:
    return [diagnose("clocks_apart", "bag", lead=lead(offset))] if abs(offset) > CLOCKS_APART else []
