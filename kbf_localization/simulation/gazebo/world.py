"""The anchors, walls and route of a Gazebo world, as its SDF file names them."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from transforms3d.euler import euler2mat

from kbf_localization.core.arrays import Array
from kbf_localization.errors import InputError
from kbf_localization.maps.landmarks import Landmarks


@dataclass(frozen=True, eq=False)
class Wall:
    centre: Array
    world_R_wall: Array
    size: Array

    def crosses(self, start: Array, end: Array, margin: float = 0.0) -> bool:
        """Whether the segment enters the box, grown by `margin` on every side."""
        origin, direction = (start - self.centre) @ self.world_R_wall, (end - start) @ self.world_R_wall
        first, last = 0.0, 1.0
        for at, step, half in zip(origin.tolist(), direction.tolist(), (self.size / 2 + margin).tolist(), strict=True):
            if step:
                enters, leaves = sorted([(-half - at) / step, (half - at) / step])
                first, last = max(first, enters), min(last, leaves)
            elif abs(at) > half:
                return False
        return first <= last


@dataclass(frozen=True, eq=False)
class World:
    anchors: Landmarks
    walls: list[Wall]
    route: list[Array]
    tag: Array  # in the robot's base frame

    def walls_between(self, start: Array, end: Array, margin: float = 0.0) -> int:
        return sum(wall.crosses(start, end, margin) for wall in self.walls)


def load_world(path: Path) -> World:
    try:
        root = ElementTree.parse(path).getroot()
        anchors = _named(root, "world/model", "anchor_")
        walls = [_wall(model) for model in root.iterfind("world/model") if model.get("name", "").startswith("wall_")]
        route = _named(root, "world/frame", "waypoint_")
        tag = next(iter(_named(root, "world/model/frame", "tag").values()))
    except (OSError, ElementTree.ParseError, InputError) as error:
        raise InputError(f"{path}: {str(error).rstrip('.')}. Compare it with the package's worlds/hall.sdf.") from None
    return World(Landmarks(tuple(anchors), np.array(list(anchors.values()))), walls, list(route.values()), tag)


def _named(root: Element, kind: str, prefix: str) -> dict[str, Array]:
    """The position of each element whose name starts with `prefix`, by the rest of its name."""
    names = ((element.get("name", ""), element) for element in root.iterfind(kind))
    found = {name.removeprefix(prefix): _pose(element)[:3] for name, element in names if name.startswith(prefix)}
    if not found:
        raise InputError(f"no {kind} has a name that starts with {prefix}")
    return found


def _wall(model: Element) -> Wall:
    if model.find("link//pose") is not None:
        raise InputError(f"{model.get('name')} must be placed by the model's pose alone")
    pose = _pose(model)
    return Wall(pose[:3], euler2mat(*pose[3:]), _numbers(model, "link/collision/geometry/box/size", 3))


def _pose(element: Element) -> Array:
    if element.get("attached_to") or any(pose.attrib for pose in element.iterfind("pose")):
        raise InputError(f"the pose of {element.get('name')} must be in its parent's frame, with no attributes")
    return _numbers(element, "pose", 6)


def _numbers(element: Element, path: str, count: int) -> Array:
    try:
        return np.asarray_chkfinite(element.findtext(path, "").split(), dtype=float).reshape(count)
    except ValueError:
        raise InputError(f"{element.get('name')} needs a {path} of {count} numbers") from None
