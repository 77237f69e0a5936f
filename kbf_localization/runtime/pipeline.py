"""The one estimator behind the nodes and `kbf replay`: serialized messages in, estimates out."""

import math
from collections.abc import Callable
from typing import NamedTuple

from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.diagnostics.ground_truth import GroundTruthEvaluator
from kbf_localization.errors import InputError
from kbf_localization.estimator.localizer import OnlineLocalizer
from kbf_localization.io.files.text import shown
from kbf_localization.io.messages.decoder import Decoder
from kbf_localization.io.messages.definitions import Definitions, type_name_of
from kbf_localization.io.messages.layouts import lay_out
from kbf_localization.io.tf.mounts import Mounts
from kbf_localization.io.tf.static_tree import STATIC_TOPIC, frame_aliases, transform_reader
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.diagnostics import Diagnostic, Diagnostics
from kbf_localization.records.estimate import Estimate
from kbf_localization.records.measurement import ORIENTATION, POSITION, Measurement
from kbf_localization.runtime.presets import check_presets
from kbf_localization.settings.schema import SensorSettings, Settings

Feed = Callable[[bytes, float], None]
Sink = Callable[[Measurement], None]

LEAST_STEP = 1e-6  # s between output stamps
LONGEST_HOLD = 30.0  # s; a stamp further back than this is on a clock that was set, and is not waited for


def fan_out(feeds: list[Feed]) -> Feed:
    """One feed that passes each message to all of these."""

    def feed_all(data: bytes, received: float) -> None:
        for feed in feeds:
            feed(data, received)

    return feeds[0] if len(feeds) == 1 else feed_all


class OdometryPose(NamedTuple):
    """frame_T_child_frame as x y z qx qy qz qw, just as an odometry message gave it."""

    stamp: float
    frame: str
    child_frame: str
    pose: list[float]


class Pipeline:
    """`topics` gives each topic to connect, as the settings spell it, with its configured or default type.

    It is None for the ground truth, and for a kind with none. What is decoded goes to `take_measurement` and
    `take_truth`, which may be replaced before connecting.
    """

    def __init__(self, settings: Settings, landmarks: Landmarks) -> None:
        self.settings = settings
        self.localizer = OnlineLocalizer(settings, landmarks)
        check_presets(self.localizer.estimator)
        self.truth = GroundTruthEvaluator(settings.motion == "spatial") if settings.ground_truth else None
        self.take_measurement: Sink = self.localizer.add
        self.take_truth: Sink = self.truth.add_truth if self.truth else lambda _: None
        self.mounts = Mounts(settings, landmarks, self.localizer.set_mount)
        self.topics: dict[str, str | None] = {settings.ground_truth: None} if settings.ground_truth else {}
        for sensor in settings.sensors:
            if sensor.type or not self.topics.get(sensor.topic):
                self.topics[sensor.topic] = type_name_of(sensor.type) if sensor.type else sensor.traits.default_type
        self._decoders: dict[str, Decoder] = {}
        self._odometry: dict[int, Decoder] = {}
        self._contents: list[Diagnostic] = []
        self._unreadable: dict[str, int] = {}
        self._last_stamp, self._restarts = -math.inf, 0

    def connect(self, topic: str, type_name: str, definitions: Definitions, ros1: bool = False) -> Feed:
        """The function that takes the messages of one of `topics`, or of `/tf_static`. It never raises."""
        if topic not in self.topics and topic.endswith(STATIC_TOPIC[1:]):
            return self._static_feed(type_name, definitions, ros1)

        def decoder(sensor: SensorSettings, index: int, add: Sink, drop: Callable, see_frame: Callable) -> Decoder:
            try:
                layout = lay_out(sensor, type_name, definitions, ros1)
            except InputError as error:
                raise InputError(f"{sensor.name} (topic {topic}): {error}") from None
            aliases = frame_aliases(self.localizer.landmarks.ids) if layout.id_is_frame else None
            return Decoder(layout, index, add, drop, see_frame, aliases)

        decoders = []
        for index, sensor in enumerate(self.settings.sensors):
            if sensor.topic == topic:
                sinks = self.take_measurement, self.localizer.drop, self.mounts.see_frame
                decoders.append(decoder(sensor, index, *sinks))
                self._decoders[sensor.name] = decoders[-1]
                if sensor.traits.wheeled:
                    self._odometry[index] = decoders[-1]
        if topic == self.settings.ground_truth:
            truth = SensorSettings(name="ground_truth", kind="pose", topic=topic)
            decoders.append(decoder(truth, -1, self._add_truth, lambda *_: self._count(topic), lambda *_: None))
        return fan_out([each.feed for each in decoders])

    def tick(self, now: float) -> Estimate | None:
        """The estimate at `now`, on the receive clock. None if there is none, or if its stamp would not be new."""
        estimate = self._if_new(self.localizer.estimate(now))
        if estimate is not None and self.truth is not None:
            self.truth.add_estimate(estimate)
        return estimate

    def tick_locally(self) -> Estimate | None:
        """After a `tick` that gave None: an estimate that is good for its local pose and twist alone."""
        return self._if_new(self.localizer.local_estimate())

    def lift(self, estimate: Estimate) -> Estimate:
        """Raise a planar filter's poses from the floor to the base."""
        if height := self.mounts.height:
            pose, local = estimate.pose, estimate.local_pose  # copies of C arrays
            pose[2] = local[2] = height
            estimate.pose, estimate.local_pose = pose, local
        return estimate

    @property
    def odometry_pose(self) -> OdometryPose | None:
        """From the newest message of the first odometry sensor that has sent one."""
        for _, decoder in sorted(self._odometry.items()):
            if decoder.newest is not None:
                frame, child_frame = (decoder.parent_frame or "").lstrip("/"), (decoder.frame or "").lstrip("/")
                return OdometryPose(decoder.stamp, frame, child_frame, decoder.newest.values[POSITION:])
        return None

    def diagnostics(self, now: float) -> Diagnostics:
        diagnostics = self.localizer.diagnostics(now)
        diagnostics.findings = self._completed(diagnostics.findings) + (self.truth.findings() if self.truth else [])
        return diagnostics

    def findings(self, now: float, sample: bool = True) -> list[Diagnostic]:
        """Those of `diagnostics` but the ground truth's, which judge the run as a whole.

        Without `sample`, the messages' contents are taken to be as they last were, which is far cheaper.
        """
        if sample:
            self._contents = self.localizer.content_findings()
        return self._completed(self.localizer.findings(now) + self._contents)

    def _completed(self, findings: list[Diagnostic]) -> list[Diagnostic]:
        """With what the Localizer cannot know."""
        findings = [self._blame_where(each) if each.code == "no_data" else each for each in findings]
        for topic, count in self._unreadable.items():
            findings.append(diagnose("unreadable", "filter", count=count, topic=topic))
        return findings + self.mounts.findings()

    def _blame_where(self, no_data: Diagnostic) -> Diagnostic:
        sensor = next(each for each in self.settings.sensors if each.name == no_data.source)
        decoder = self._decoders.get(sensor.name)
        if decoder is None or decoder.unwanted is None:
            return no_data
        wanted = ", ".join(f"{path}: {value}" for path, value in sensor.where)
        return diagnose("no_data.where", sensor.name, topic=sensor.topic, wanted=wanted, last=shown(decoder.unwanted))

    def _if_new(self, estimate: Estimate | None) -> Estimate | None:
        """Stamps strictly increase until time itself starts again."""
        if estimate is None:
            return None
        restarts = self.localizer.clock.restarts
        if restarts == self._restarts and -LONGEST_HOLD < estimate.stamp - self._last_stamp < LEAST_STEP:
            return None
        self._last_stamp, self._restarts = estimate.stamp, restarts
        return self.lift(estimate)

    def _static_feed(self, type_name: str, definitions: Definitions, ros1: bool) -> Feed:
        reader = transform_reader(type_name, definitions, ros1)
        last = b""

        def feed(data: bytes, received: float) -> None:
            nonlocal last
            if data == last:
                return
            last = data
            if reader.read(data):
                self._count(STATIC_TOPIC)
            for parent, child, *pose in reader.items():
                self.mounts.add(parent, child, pose)
            self.mounts.resolve()

        return feed

    def _add_truth(self, measurement: Measurement) -> None:
        if not any(measurement.values[ORIENTATION:]):
            measurement.put(ORIENTATION, [math.nan] * 4)
        if not measurement.stamp > 0:
            measurement.stamp = self.localizer.clock.stamp(measurement.received)
        self.take_truth(measurement)

    def _count(self, topic: str) -> None:
        self._unreadable[topic] = self._unreadable.get(topic, 0) + 1
