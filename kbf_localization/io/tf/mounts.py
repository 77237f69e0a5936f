"""Where each sensor sits on the robot: by its `mount`, else by its frame in the static TF tree."""

import difflib
from collections.abc import Callable

import numpy as np

from kbf_localization.core.se3 import Transform, from_mount
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.io.tf.ownership import body_root
from kbf_localization.io.tf.static_tree import StaticTree
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.settings.schema import Settings

FOOTPRINT = "base_footprint"  # on the floor, whether it is the base's parent or its child


class Mounts(StaticTree):
    """Calls `set_mount(sensor, floor_T_sensor)` whenever that changes. Until a mount is known it is the identity.

    A planar filter follows the point on the floor under the base, which is `height` above it. A spatial one follows
    the base itself. `placed` has base_T_sensor for each sensor that has a `mount`, or that TF has put off the origin.
    """

    def __init__(self, settings: Settings, landmarks: Landmarks, set_mount: Callable[[int, Transform], None]) -> None:
        super().__init__()
        self.height = 0.0
        self.placed = {k: from_mount(each.mount) for k, each in enumerate(settings.sensors) if each.mount is not None}
        self._settings, self._sensors = settings, settings.sensors
        self._base = settings.base_frame.lstrip("/")
        self._landmark_ids = set(landmarks.ids)
        self._set_mount = set_mount
        self._frames: dict[int, str | None] = {}  # of the sensors heard so far that have no `mount`
        self._rivals: dict[int, str] = {}  # a second frame seen on the same sensor
        self._unjoined: list[int] = []
        for index, mount in self.placed.items():
            set_mount(index, mount)

    def see_frame(self, index: int, frame: str | None) -> None:
        """A sensor's message names this frame. The sensor keeps the first one that TF knows."""
        sensor = self._sensors[index]
        if sensor.mount is not None:
            return
        if sensor.traits.sees_landmarks and (frame in self._landmark_ids or sensor.id == "header.frame_id"):
            frame = None
        frame = sensor.frame or frame
        known = self._frames.get(index)
        if known and frame and known.lstrip("/") != frame.lstrip("/"):
            if self._rivals.get(index) == frame:
                return
            if self._mount(known) is not None or self._mount(frame) is None:
                self._rivals[index] = frame
                return
        if (frame or not known) and (index, frame) not in self._frames.items():
            self._frames[index] = frame
            self.resolve()

    def resolve(self) -> None:
        """Look the frames up again, as the tree has changed."""
        before = self._over_floor()
        self.height, self._unjoined = self._find_height(), []
        for index, frame in self._frames.items():
            mount = self._mount(frame)
            if mount is None:
                self._unjoined.append(index)
            elif not np.array_equal(mount, self.placed.get(index, np.eye(4))):
                self.placed[index] = mount
        for index, mount in enumerate(self._over_floor()):
            if not np.array_equal(mount, before[index]):
                self._set_mount(index, mount)

    def findings(self) -> list[Diagnostic]:
        findings = [self._unresolved(index, self._frames[index]) for index in self._unjoined]
        for index, rival in self._rivals.items():
            findings.append(
                diagnose("several_frames", self._sensors[index].name, first=self._frames[index], other=rival)
            )
        return findings

    def _over_floor(self) -> list[Transform]:
        floor_T_base = from_mount((0.0, 0.0, self.height, 0.0, 0.0, 0.0))
        return [floor_T_base @ self.placed.get(index, np.eye(4)) for index in range(len(self._sensors))]

    def _find_height(self) -> float:
        """The floor is at the lowest of the base, its footprint and the frame that odom attaches to."""
        if self._settings.motion != "planar":
            return 0.0
        frames = [body_root(self._settings, self), *(frame for frame in self.frames if frame.endswith(FOOTPRINT))]
        return max(0.0, *(-float(mount[2, 3]) for mount in map(self._mount, frames) if mount is not None))

    def _mount(self, frame: str | None) -> Transform | None:
        return self.lookup(self._base, frame) if frame else None

    def _unresolved(self, index: int, frame: str | None) -> Diagnostic:
        name = self._sensors[index].name
        if not frame:
            return diagnose("no_frame" if frame is None else "unknown_frame.empty", name, base=self._base)
        joined = sorted(known for known in self.frames | {self._base} if self._mount(known) is not None)
        nearest = difflib.get_close_matches(frame, joined, 1, cutoff=0)[0]
        return diagnose("unknown_frame.unjoined", name, frame=frame, base=self._base, nearest=nearest)
