"""Tracks, for RViz."""

from collections.abc import Iterable, Sequence
from colorsys import hsv_to_rgb
from typing import NamedTuple

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

GOLDEN = 0.618  # a step in hue that keeps neighbouring ids apart


class Shape(NamedTuple):
    id: int
    position: Sequence[float]
    size: Sequence[float]
    velocity: Sequence[float]


def track_markers(header: Header, shapes: Iterable[Shape]) -> MarkerArray:
    """For each track a body, its id, and an arrow to where it will be in a second."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for name, (x, y, z), (length, width, height), (vx, vy, vz) in shapes:
        red, green, blue = hsv_to_rgb(name * GOLDEN % 1.0, 0.8, 1.0)
        shared = {"header": header, "id": name % 2**31, "color": ColorRGBA(r=red, g=green, b=blue, a=0.7)}
        body = Marker(ns="tracks", type=Marker.CUBE, scale=Vector3(x=length, y=width, z=height), **shared)
        label = Marker(ns="ids", type=Marker.TEXT_VIEW_FACING, text=str(name), scale=Vector3(z=length), **shared)
        arrow = Marker(ns="velocities", type=Marker.ARROW, scale=Vector3(x=length / 8, y=length / 4), **shared)
        body.pose.position, label.pose.position = Point(x=x, y=y, z=z), Point(x=x, y=y, z=z + length)
        arrow.points = [body.pose.position, Point(x=x + vx, y=y + vy, z=z + vz)]
        markers += body, label, arrow
    return MarkerArray(markers=markers)
