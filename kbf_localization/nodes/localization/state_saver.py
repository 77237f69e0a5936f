"""Resumes from `save_pose` and keeps it fresh. Only the nodes do, so a replay never touches a robot's file."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from rclpy.node import Node

from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.errors import InputError
from kbf_localization.estimator.localizer import OnlineLocalizer
from kbf_localization.estimator.saved_state import SavedState
from kbf_localization.io.files import saved_pose
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.estimate import INITIALIZING, LOST, Estimate

PERIOD = 5.0  # s of wall time


class StateSaver:
    """Writes on a thread of its own, so that a slow disk cannot hold up a tick."""

    def __init__(self, node: Node, localizer: OnlineLocalizer) -> None:
        self._node, self._localizer = node, localizer
        self._path: Path | None = None
        self._fault: Diagnostic | None = None
        self._writer = ThreadPoolExecutor(1)
        self._writing: Future | None = None
        self._due = time.monotonic() + PERIOD
        if localizer.settings.save_pose:
            self._resume(Path(localizer.settings.save_pose))

    def save_if_due(self, estimate: Estimate | None) -> None:
        now = time.monotonic()
        if now >= self._due and (self._writing is None or self._writing.done()):
            self._due = now + PERIOD
            self.save(estimate)

    def save(self, estimate: Estimate | None) -> None:
        """A pose that is in doubt leaves the last good one in the file."""
        if self._path and estimate and not {estimate.status, self._localizer.status} & {INITIALIZING, LOST}:
            self._writing = self._writer.submit(self._write, self._path, self._localizer.keep(estimate))

    def findings(self) -> list[Diagnostic]:
        return [self._fault] if self._fault else []

    def close(self) -> None:
        self._writer.shutdown()
        if self._fault:
            self._node.get_logger().warning(f"save_pose: {self._fault.message}")

    def _resume(self, path: Path) -> None:
        try:
            kept = saved_pose.load(path)
        except InputError as error:
            self._fault = diagnose("not_saved.unreadable", "save_pose", error=error)
            return
        self._path = path
        if kept:
            self._localizer.resume(kept)
            settings = self._localizer.settings
            if settings.tied_to_map and kept.frame != settings.map_frame:
                message = f"{path}: its pose is in {kept.frame!r}, not {settings.map_frame!r}, and is not used."
                self._node.get_logger().warning(message)
        self._node.get_logger().info(f"Resuming from {path}." if kept else f"The pose will be saved in {path}.")

    def _write(self, path: Path, kept: SavedState) -> None:
        try:
            saved_pose.save(path, kept)
            self._fault = None
        except InputError as error:
            self._fault = diagnose("not_saved", "save_pose", error=error)
