"""The kinds of sensor. A kind is one entry here, or one that another package offers through an entry point.

Other code asks a kind for its traits, and never compares its name. Entries are plain data, so that reading the
settings loads no compiled code.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import inf

POSE_AXES = ("x", "y", "z", "roll", "pitch", "yaw")
TWIST_AXES = tuple(f"v{axis}" for axis in POSE_AXES)
ACCELERATION_AXES = ("ax", "ay", "az")
ANGLES, QUATERNION = POSE_AXES[3:], ("qx", "qy", "qz", "qw")
NONE = ("", "", "")  # three entries of a Measurement that a kind leaves empty

IMU = "sensor_msgs/msg/Imu"
ODOMETRY = "nav_msgs/msg/Odometry"
RANGE_MESSAGE = "sensor_msgs/msg/Range"
POINT = "geometry_msgs/msg/PointStamped"

Paths = dict[str, str]  # of a message's fields, by the name of the value that each gives, as in the key `fields`


@dataclass(frozen=True, kw_only=True)
class Kind:
    """`values` names the entries of a `Measurement` in order. Roll, pitch and yaw are stored as one quaternion.

    `messages` has the paths in each type that needs no `fields`, the default type first. `factory` makes the `Sensor`,
    by default from a `model` in plain Python, as docs/adding_a_sensor.md describes.
    """

    values: tuple[str, ...]
    messages: Mapping[str, Paths] = field(default_factory=dict)
    factory: str = "kbf_localization.sensors.building:custom"
    array: str | None = None  # the name of a list of numbers, of any length, that comes with the values
    variances: tuple[str, ...] = ()  # what the variances are of, if not of the values
    needs: tuple[str, ...] = ()  # values without which a reading is of no use
    angles: tuple[str, ...] = (*ANGLES, "bearing")  # the values that wrap

    model: type | None = None  # its dataclass fields are keys of its own
    noise: Mapping[str, float] = field(default_factory=dict)  # the usual standard deviation of each value
    calibration: Mapping[str, tuple[float, float, float]] = field(default_factory=dict)  # mean, stddev, walk per √s

    keys: tuple[str, ...] = ()  # those of `SensorSettings` that not every kind has
    axes: tuple[str, ...] = ()  # what `use` may name
    planar_axes: tuple[str, ...] = ()  # the default of `use`, if not all of them
    spatial_axes: tuple[str, ...] = ()  # likewise, with `motion: spatial`
    noise_keys: Mapping[str, str] = field(default_factory=dict)  # the key that `kbf tune` writes each level to

    order: int = 100  # where two kinds measure one axis the lower leads, and at equal stamps it is fused first
    patience: float = 0.5  # s; the longest silence that is never remarked on
    height_wander: float = inf  # m; heights that differ by more show a base that climbs
    self_evident: bool = False  # a topic of its default type is surely a sensor, and not a goal or an output
    ties_to_map: bool = False  # it fixes x and y in the map, whatever its axes
    sees_landmarks: bool = False
    gives_pose: bool = False  # in the frame that its header names
    geodetic: bool = False
    inertial: bool = False
    measures_speed: bool = False
    wheeled: bool = False
    commanded: bool = False  # it says what the base was told to do, so it sits nowhere

    @property
    def default_type(self) -> str | None:
        return next(iter(self.messages), None)

    @property
    def is_oriented(self) -> bool:
        return "roll" in self.values and self.model is None

    @cached_property
    def entries(self) -> dict[str, int]:
        """Each value's place in `Measurement.values`. The quaternion starts where the roll is."""
        entries = {name: entry for entry, name in enumerate(self.values) if name}
        return entries | {name: entries["roll"] + k for k, name in enumerate(QUATERNION) if self.is_oriented}

    @cached_property
    def variance_entries(self) -> dict[str, int]:
        """The places in `Measurement.variances`, by what each is the variance of."""
        return {name: entry for entry, name in enumerate(self.variances or self.values) if name}

    def implied_by(self, names: Collection[str]) -> list[int]:
        """The entries that complete these values to vectors, as zeros that were not measured."""
        given = {self.entries[name] for name in names if name in self.entries and not self.model}
        vectors = {entry // 3 for entry in given}
        axes = (self.entries.get(axis, -1) for axis in POSE_AXES + TWIST_AXES + ACCELERATION_AXES)
        return [entry for entry in axes if entry // 3 in vectors and entry not in given]

    def axes_from(self, names: Collection[str]) -> tuple[str, ...]:
        """The axes that these values measure. A base on wheels that gives no sideways speed has none."""
        entries = {self.entries.get(name) for name in names}
        given = {axis for axis, entry in self.variance_entries.items() if entry in entries}
        if self.wheeled:
            given |= {f"v{axis}" for axis in given}
        if "vx" in given and (self.wheeled or self.commanded):
            given |= {"vy", "vz"}
        return tuple(axis for axis in self.axes if axis in given)


def _vector(names: tuple[str, ...], path: str, covariance: str = "", width: int = 3, row: int = 0) -> Paths:
    """Its variances are on the diagonal of `covariance`, a square of `width`, from `row` on."""
    values = QUATERNION if names == ANGLES else names
    paths = {name: f"{path}.{member}" for name, member in zip(values, "xyzw", strict=False)}
    diagonal = {f"{name}_variance": f"{covariance}[{(row + k) * (width + 1)}]" for k, name in enumerate(names)}
    return paths | diagonal if covariance else paths


def point(path: str) -> Paths:
    return _vector(POSE_AXES[:3], path)


def _pose(path: str, covariance: str = "") -> Paths:
    position = _vector(POSE_AXES[:3], f"{path}.position", covariance, 6)
    return position | _vector(ANGLES, f"{path}.orientation", covariance, 6, 3)


def _twist(path: str, covariance: str = "") -> Paths:
    linear = _vector(TWIST_AXES[:3], f"{path}.linear", covariance, 6)
    return linear | _vector(TWIST_AXES[3:], f"{path}.angular", covariance, 6, 3)


_POSE, _TWIST = _pose("pose.pose", "pose.covariance"), _twist("twist.twist", "twist.covariance")
_TWISTS = {"geometry_msgs/msg/Twist": _twist(""), "geometry_msgs/msg/TwistStamped": _twist("twist")}
STAMPED_POSES = {
    "geometry_msgs/msg/PoseWithCovarianceStamped": _POSE,
    "geometry_msgs/msg/PoseStamped": _pose("pose"),
    ODOMETRY: _POSE,
    "geometry_msgs/msg/TransformStamped": point("transform.translation") | _vector(ANGLES, "transform.rotation"),
}
POSES = STAMPED_POSES | {
    "geometry_msgs/msg/Pose": _pose(""),
    "geometry_msgs/msg/PoseWithCovariance": _pose("pose", "covariance"),
    POINT: point("point"),
    "geometry_msgs/msg/Vector3Stamped": point("vector"),
    **{f"geometry_msgs/msg/{name}": point("") for name in ("Point", "Point32", "Vector3")},
}

KINDS = {
    "imu": Kind(
        values=ACCELERATION_AXES + TWIST_AXES[3:] + NONE + ANGLES,
        messages={
            IMU: _vector(ACCELERATION_AXES, "linear_acceleration", "linear_acceleration_covariance")
            | _vector(TWIST_AXES[3:], "angular_velocity", "angular_velocity_covariance")
            | _vector(ANGLES, "orientation", "orientation_covariance")
        },
        factory="kbf_localization.sensors.building:imu",
        keys=("use", "yaw_offset"),
        axes=ANGLES + TWIST_AXES[3:] + ACCELERATION_AXES,
        planar_axes=("vyaw",),
        spatial_axes=TWIST_AXES[3:] + ACCELERATION_AXES,
        noise_keys={"vyaw": "stddev"},
        order=0,
        self_evident=True,
        inertial=True,
    ),
    "odometry": Kind(
        values=TWIST_AXES + POSE_AXES,
        messages={ODOMETRY: _TWIST | _POSE},
        factory="kbf_localization.sensors.building:odometry",
        keys=("use", "yaw_rate_stddev"),
        axes=TWIST_AXES,
        planar_axes=("vx", "vy", "vyaw"),
        spatial_axes=("vx", "vy", "vz", "vyaw"),
        noise_keys={"vx": "stddev", "vyaw": "yaw_rate_stddev"},
        order=1,
        height_wander=0.5,
        self_evident=True,
        measures_speed=True,
        wheeled=True,
    ),
    "twist": Kind(
        values=TWIST_AXES,
        messages={"geometry_msgs/msg/TwistWithCovarianceStamped": _TWIST, **_TWISTS, ODOMETRY: _TWIST},
        factory="kbf_localization.sensors.building:odometry",
        keys=("use", "yaw_rate_stddev"),
        axes=TWIST_AXES,
        noise_keys={"vx": "stddev", "vyaw": "yaw_rate_stddev"},
        order=2,
        measures_speed=True,
    ),
    "command": Kind(
        values=TWIST_AXES,
        messages=_TWISTS,
        factory="kbf_localization.sensors.building:command",
        keys=("use", "yaw_rate_stddev", "timeout"),
        axes=TWIST_AXES,
        planar_axes=("vx", "vy", "vyaw"),
        order=4,
        patience=inf,  # commands stop with the robot
        commanded=True,
    ),
    "pose": Kind(
        values=NONE + NONE + POSE_AXES,
        messages=POSES,
        factory="kbf_localization.sensors.building:pose",
        keys=("use", "differential", "yaw_rate_stddev", "angle_stddev"),
        axes=POSE_AXES,
        order=3,
        patience=3.0,
        height_wander=1.0,
        gives_pose=True,
    ),
    "gnss": Kind(
        values=("status", "", "", *NONE, "latitude", "longitude", "altitude"),
        variances=NONE + NONE + POSE_AXES[:3],
        needs=("latitude", "longitude"),
        messages={
            "sensor_msgs/msg/NavSatFix": {name: name for name in ("latitude", "longitude", "altitude")}
            | {f"{axis}_variance": f"position_covariance[{4 * k}]" for k, axis in enumerate("xyz")}
            | {"status": "status.status"}
        },
        factory="kbf_localization.sensors.building:gnss",
        keys=("use",),
        axes=POSE_AXES[:3],
        order=5,
        patience=3.0,
        height_wander=15.0,
        self_evident=True,
        geodetic=True,
    ),
    "range": Kind(
        values=("range", "bearing", "", *NONE, "x", "y", "z"),
        variances=("range", "bearing"),
        messages={RANGE_MESSAGE: {"range": "range"}},
        factory="kbf_localization.sensors.building:ranges",
        keys=("bearing_stddev", "items", "id", "landmark", "range", "bearing", "position"),
        noise_keys={"range": "stddev", "bearing": "bearing_stddev"},
        order=6,
        patience=3.0,  # landmarks go out of sight
        self_evident=True,
        ties_to_map=True,
        sees_landmarks=True,
    ),
}
