"""Which field of which message fills which entry of a `Measurement`."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from kbf_localization.errors import InputError
from kbf_localization.io.messages.definitions import Definitions
from kbf_localization.io.messages.plan import Plan
from kbf_localization.records.measurement import (
    ANGULAR,
    BEARING,
    ENTRIES,
    FIX_STATUS,
    LINEAR,
    ORIENTATION,
    POSITION,
    RANGE,
)
from kbf_localization.settings.schema import SensorSettings

IMU = "sensor_msgs/msg/Imu"
ODOMETRY = "nav_msgs/msg/Odometry"
RANGE_MESSAGE = "sensor_msgs/msg/Range"
FIX = "sensor_msgs/msg/NavSatFix"
TRUTH = "truth"


class Block(NamedTuple):
    """The vector or quaternion at `path` fills the entries from `first` on.

    Its variances are on the diagonal of `covariance`, a square of `width`, from row `row` on.
    """

    first: int
    path: str
    covariance: str | None = None
    width: int = 3
    row: int = 0


def _pose(path: str, covariance: str | None = None) -> list[Block]:
    return [
        Block(POSITION, f"{path}.position", covariance, 6),
        Block(ORIENTATION, f"{path}.orientation", covariance, 6, 3),
    ]


def _twist(path: str, covariance: str | None = None) -> list[Block]:
    return [Block(LINEAR, f"{path}.linear", covariance, 6), Block(ANGULAR, f"{path}.angular", covariance, 6, 3)]


POSES = {
    "geometry_msgs/msg/PoseWithCovarianceStamped": _pose("pose.pose", "pose.covariance"),
    "geometry_msgs/msg/PoseStamped": _pose("pose"),
    ODOMETRY: _pose("pose.pose", "pose.covariance"),
    "geometry_msgs/msg/TransformStamped": [
        Block(POSITION, "transform.translation"),
        Block(ORIENTATION, "transform.rotation"),
    ],
}
POINT = "geometry_msgs/msg/PointStamped"
POINTS = {
    POINT: [Block(POSITION, "point")],
    "geometry_msgs/msg/Vector3Stamped": [Block(POSITION, "vector")],
    **{f"geometry_msgs/msg/{name}": [Block(POSITION, "")] for name in ("Point", "Point32", "Vector3")},
}
BARE_POSES = {"geometry_msgs/msg/Pose": _pose(""), "geometry_msgs/msg/PoseWithCovariance": _pose("pose", "covariance")}
STAMPED_TWIST = {"geometry_msgs/msg/TwistStamped": _twist("twist")}
BARE_TWIST = {"geometry_msgs/msg/Twist": [Block(LINEAR, "linear"), Block(ANGULAR, "angular")]}

# A kind's first type is its default. Ranges come in any type, by the sensor's own field mapping.
BLOCKS: dict[str, dict[str, list[Block]]] = {
    "imu": {
        IMU: [
            Block(LINEAR, "linear_acceleration", "linear_acceleration_covariance"),
            Block(ANGULAR, "angular_velocity", "angular_velocity_covariance"),
            Block(ORIENTATION, "orientation", "orientation_covariance"),
        ]
    },
    "odometry": {ODOMETRY: _twist("twist.twist", "twist.covariance") + _pose("pose.pose", "pose.covariance")},
    "range": {RANGE_MESSAGE: []},
    "pose": POSES | BARE_POSES | POINTS,
    "twist": {
        "geometry_msgs/msg/TwistWithCovarianceStamped": _twist("twist.twist", "twist.covariance"),
        **STAMPED_TWIST,
        **BARE_TWIST,
        ODOMETRY: _twist("twist.twist", "twist.covariance"),
    },
    "command": BARE_TWIST | STAMPED_TWIST,
    "gnss": {FIX: []},
    TRUTH: {ODOMETRY: []} | POSES,
}


def default_type(kind: str) -> str:
    return next(iter(BLOCKS[kind]))


@dataclass
class Layout:
    """A plan, and its handles for each thing that the decoder reads; -1 where the message does not have it."""

    plan: Plan
    values: list[int] = field(default_factory=lambda: [-1] * ENTRIES)
    variances: list[int] = field(default_factory=lambda: [-1] * ENTRIES)
    scales: list[float] = field(default_factory=lambda: [1.0] * ENTRIES)
    optional_blocks: list[tuple[int, int]] = field(default_factory=list)  # left out by a first variance of -1
    stamp: tuple[int, int] = (-1, -1)
    limits: tuple[int, int] = (-1, -1)
    frame: int = -1
    parent_frame: int = -1
    id: int = -1
    id_is_frame: bool = False
    landmark: str | None = None
    where: list[tuple[int, str]] = field(default_factory=list)


def lay_out(sensor: SensorSettings, type_name: str, definitions: Definitions, ros1: bool = False) -> Layout:
    plan = Plan(type_name, definitions, ros1, sensor.items)
    layout = Layout(plan, where=[_condition(plan, path, value) for path, value in sensor.where])
    layout.scales[POSITION : POSITION + 3] = [sensor.scale] * 3
    if plan.type_of("header.stamp.nanosec"):
        layout.stamp = (plan.number("header.stamp.sec", False), plan.number("header.stamp.nanosec", False))
        layout.frame = plan.text("header.frame_id", False)
    if plan.type_of("child_frame_id"):
        layout.parent_frame, layout.frame = layout.frame, plan.text("child_frame_id")
    elif sensor.kind in ("pose", "command"):  # a pose's header names the frame that it is in, not the sensor's
        layout.frame = -1
    if sensor.kind == "range":
        _map_range(layout, sensor)
        _map_id(layout, sensor)
    elif (sensor.kind, type_name) == ("gnss", FIX):
        _map_fix(layout)
    elif type_name in BLOCKS[sensor.kind]:
        for block in BLOCKS[sensor.kind][type_name]:
            _map_block(layout, block, optional=type_name == IMU)
    else:
        raise InputError(f"it carries {type_name}, but {sensor.kind} is read from {' or '.join(BLOCKS[sensor.kind])}.")
    return layout


def _map_block(layout: Layout, block: Block, optional: bool = False) -> None:
    axes = "xyzw" if block.first == ORIENTATION else "xyz"
    for offset, axis in enumerate(axes):
        layout.values[block.first + offset] = layout.plan.number(f"{block.path}.{axis}")
    for offset in range(3 if block.covariance else 0):
        diagonal = (block.row + offset) * (block.width + 1)
        layout.variances[block.first + offset] = layout.plan.number(f"{block.covariance}[{diagonal}]")
    if optional:
        layout.optional_blocks.append((block.first, block.first + len(axes)))


def _map_fix(layout: Layout) -> None:
    for offset, name in enumerate(("latitude", "longitude", "altitude")):
        layout.values[POSITION + offset] = layout.plan.number(name)
        layout.variances[POSITION + offset] = layout.plan.number(f"position_covariance[{4 * offset}]")
    layout.values[FIX_STATUS] = layout.plan.number("status.status")


def _map_range(layout: Layout, sensor: SensorSettings) -> None:
    plan = layout.plan
    if sensor.position:
        _map_block(layout, Block(POSITION, sensor.position))
        return
    item = plan.type_of(".")
    is_number = item is not None and "/" not in item.base
    layout.values[RANGE] = plan.number(sensor.range or ("." if is_number else "range"))
    layout.scales[RANGE] = sensor.scale
    if sensor.bearing:
        layout.values[BEARING] = plan.number(sensor.bearing)
    if item and item.base == RANGE_MESSAGE and sensor.range in (None, "range"):
        layout.limits = (plan.number("min_range"), plan.number("max_range"))
        if plan.type_of("variance"):
            layout.variances[RANGE] = plan.number("variance")


def _map_id(layout: Layout, sensor: SensorSettings) -> None:
    plan = layout.plan
    item = plan.type_of(".")
    path = sensor.id or ("header.frame_id" if item and item.base == RANGE_MESSAGE else "id")
    if sensor.landmark is not None or path == "none":
        layout.landmark = sensor.landmark
    elif path == "index":
        layout.id = plan.index()
    else:
        try:
            layout.id = plan.text(path)
        except InputError as error:
            raise InputError(f"{error} Set `id` to a field, `index` or `none`, or set `landmark`.") from None
        layout.id_is_frame = path.endswith("frame_id")
        if layout.id_is_frame and plan.same(layout.id, layout.frame):
            layout.frame = -1


def _condition(plan: Plan, path: str, value: str) -> tuple[int, str]:
    """A field of `where`, and the wanted value as the reader would write it."""
    handle, found = plan.text(path, item_first=False), plan.type_of(path, item_first=False)
    if found is None or found.base == "string" or " " in value:
        return handle, value
    number = {"true": "1", "false": "0"}.get(value.lower(), value)
    try:
        if found.base.startswith("float"):
            return handle, repr(float(np.dtype(found.base).type(number))).removesuffix(".0")
        return handle, str(int(number, 16 if "x" in number.lower() else 10))
    except ValueError:
        raise InputError(f"`where` compares `{path}`, a {found.base}, with {value!r}. Give such a number.") from None
