"""The static TF tree."""

from collections.abc import Sequence

import numpy as np
from transforms3d.quaternions import quat2mat

from kbf_localization.core.se3 import Transform, rigid_transform
from kbf_localization.io.messages.cdr_reader import Reader
from kbf_localization.io.messages.definitions import Definitions
from kbf_localization.io.messages.plan import Plan

STATIC_TOPIC = "/tf_static"


def transform_reader(type_name: str, definitions: Definitions, ros1: bool = False, stamped: bool = False) -> Reader:
    """Reads a TFMessage; each of its items is parent, child, x y z, qx qy qz qw and, if `stamped`, sec, nanosec."""
    plan = Plan(type_name, definitions, ros1, items="transforms")
    plan.text("header.frame_id")
    plan.text("child_frame_id")
    for part, axes in (("translation", "xyz"), ("rotation", "xyzw")):
        for axis in axes:
            plan.number(f"transform.{part}.{axis}")
    for part in ("sec", "nanosec") if stamped else ():
        plan.number(f"header.stamp.{part}")
    return plan.build()


class StaticTree:
    """Frame names lose their leading slash, as in tf2. `version` counts the links that were added or replaced."""

    def __init__(self) -> None:
        self.version = 0
        self._links: dict[str, tuple[str, Transform]] = {}

    @property
    def frames(self) -> set[str]:
        return set(self._links) | {parent for parent, _ in self._links.values()}

    def add(self, parent: str, child: str, pose: Sequence[float]) -> None:
        """`pose` is x y z qx qy qz qw. A link that is no rigid motion, or that would close a loop, is ignored."""
        parent, child = parent.lstrip("/"), child.lstrip("/")
        x, y, z, qx, qy, qz, qw = pose
        rigid = all(abs(value) < 1e9 for value in pose) and qx * qx + qy * qy + qz * qz + qw * qw > 1e-6
        if rigid and parent and child and child not in self._ancestry(parent):
            self._links[child] = (parent, rigid_transform((x, y, z), quat2mat((qw, qx, qy, qz))))
            self.version += 1

    def parent_of(self, frame: str) -> str | None:
        link = self._links.get(frame.lstrip("/"))
        return link[0] if link else None

    def lookup(self, target: str, source: str) -> Transform | None:
        """target_T_source, or None where the tree does not join them."""
        above_target, above_source = self._ancestry(target.lstrip("/")), self._ancestry(source.lstrip("/"))
        common = next((frame for frame in above_source if frame in above_target), None)
        return None if common is None else np.linalg.inv(above_target[common]) @ above_source[common]

    def _ancestry(self, frame: str) -> dict[str, Transform]:
        """ancestor_T_frame for the frame itself and each ancestor, nearest first."""
        transform = np.eye(4)
        ancestry = {frame: transform}
        while frame in self._links:
            frame, link = self._links[frame]
            transform = ancestry[frame] = link @ transform
        return ancestry


def frame_aliases(ids: Sequence[str]) -> dict[str, str]:
    """The id that each frame stands for. To TF, `/A1` and `A1` are one frame, but an id that is listed is itself."""
    return {frame: name for name in ids for frame in (name.lstrip("/"), f"/{name}")} | {name: name for name in ids}
