"""A filter at work: topics in, Pipeline, topics out. It holds all that a node has between start and stop."""

import time
from contextlib import ExitStack, closing
from threading import Lock
from typing import Any

from rclpy.node import Node

from kbf_localization.io.files.landmarks import load_landmarks
from kbf_localization.io.tf.static_tree import STATIC_TOPIC
from kbf_localization.nodes.common.markers import LandmarkMarkers
from kbf_localization.nodes.common.outlets import Outlets
from kbf_localization.nodes.localization.clock import CLOCK_TOPIC, LONGEST_WAIT, SimulatedTime, WallTime
from kbf_localization.nodes.localization.diagnostics import DiagnosticsPublisher
from kbf_localization.nodes.localization.gps_and_accel import GpsAndAccel
from kbf_localization.nodes.localization.inputs import Inputs
from kbf_localization.nodes.localization.map_saver import MapSaver
from kbf_localization.nodes.localization.outputs import Outputs
from kbf_localization.nodes.localization.particles import ParticlePublisher
from kbf_localization.nodes.localization.services import POSE_TOPICS, Commands
from kbf_localization.nodes.localization.state_saver import StateSaver
from kbf_localization.nodes.localization.tf_broadcaster import Broadcaster
from kbf_localization.nodes.localization.true_pose import TruePose
from kbf_localization.records.estimate import Estimate
from kbf_localization.runtime.pipeline import Pipeline
from kbf_localization.settings.schema import Settings

DISCOVERY_PERIOD = 0.25  # s of wall time, like the next, so that a stopped /clock stops neither
DIAGNOSTICS_PERIOD = 1.0


class Session:
    """Making one configures, `active` activates, and `close` cleans up. `lock` guards the filter."""

    def __init__(self, node: Node, settings: Settings, use_sim_time: bool, lock: Lock) -> None:
        self.active = False
        self._lock = lock
        self._estimate: Estimate | None = None
        landmarks = load_landmarks(settings.landmarks, settings.datum, settings.motion)
        self._pipeline = pipeline = Pipeline(settings, landmarks)
        self._truth = pipeline.truth
        with ExitStack() as parts:

            def own(part: Any) -> Any:
                return parts.enter_context(closing(part))

            self._inputs: Inputs = own(Inputs(node, pipeline))
            outlets = own(Outlets(node, [*pipeline.topics, *POSE_TOPICS, STATIC_TOPIC, CLOCK_TOPIC]))
            self._outputs = Outputs(node, outlets, settings)
            self._derived = GpsAndAccel(outlets, pipeline.localizer)
            self._broadcaster: Broadcaster = own(Broadcaster(node, pipeline))
            self._health = DiagnosticsPublisher(node, outlets, settings.tied_to_map)
            self._markers = LandmarkMarkers(outlets, pipeline.localizer, settings.map_frame)
            self._cloud = ParticlePublisher(outlets, pipeline.localizer.particles, self._outputs.frame)
            self._true_pose = TruePose(outlets, self._outputs.frame)
            self._keeper: StateSaver = own(StateSaver(node, pipeline.localizer))
            parts.callback(lambda: self._keeper.save(self._estimate))
            timing = SimulatedTime if use_sim_time else WallTime
            self._time: SimulatedTime | WallTime = own(timing(node, settings.rate, self._tick))
            own(Commands(node, pipeline, self._outputs.frame, lock))
            if settings.map_landmarks:
                own(MapSaver(node, pipeline.localizer, lock))
            self.close = parts.pop_all().close
        self._derives = self._derived.has_topics
        self._discovery_due = self._diagnostics_due = time.monotonic()

    def run(self) -> None:
        """Tick for a short while."""
        wait, advance, drain = self._time.wait, self._time.advance, self._inputs.drain
        now = started = time.monotonic()
        while now - started < LONGEST_WAIT:
            wait()
            with self._lock:
                advance(drain)
                now = time.monotonic()
                self._do_chores(now)

    def reconfigure(self, settings: Settings) -> None:
        self._pipeline.localizer.reconfigure(settings)
        self._time.rate = settings.rate

    def _do_chores(self, now: float) -> None:
        if now >= self._discovery_due:
            self._discovery_due = now + DISCOVERY_PERIOD
            self._inputs.discover()
            self._broadcaster.discover()
            self._keeper.save_if_due(self._estimate)
            if self.active:
                self._show()
        if self.active and now >= self._diagnostics_due:
            self._diagnostics_due = max(self._diagnostics_due + DIAGNOSTICS_PERIOD, now)
            self._diagnose()

    def _tick(self, now: float) -> None:
        pipeline, broadcaster = self._pipeline, self._broadcaster
        placed = pipeline.tick(now)
        self._estimate = placed or self._estimate
        estimate = placed or pipeline.tick_locally()  # odom→base does not wait for a place in the map
        if estimate is None or not self.active:
            return
        if placed:
            self._outputs.publish(estimate)
            if self._derives:
                self._derived.publish(estimate)
        broadcaster.publish(estimate)
        if broadcaster.sends_map and broadcaster.sends_odom:
            self._outputs.publish_local(estimate, broadcaster.local_T_odom)
        self._outputs.publish_status(estimate.status)
        if self._truth is not None:
            self._outputs.publish_nees(self._truth.nees)
            self._true_pose.publish(self._truth)

    def _show(self) -> None:
        self._markers.publish()
        if self._estimate:
            self._cloud.publish(self._estimate.stamp)
        self._outputs.publish_status(self._pipeline.localizer.status)

    def _diagnose(self) -> None:
        diagnostics = self._pipeline.diagnostics(self._time.now)
        diagnostics.findings += self._time.findings() + self._broadcaster.findings() + self._keeper.findings()
        self._inputs.report(diagnostics)
        self._health.publish(self._time.now, diagnostics, self._truth)
