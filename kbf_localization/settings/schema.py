"""Every parameter, defined once. Validation, declaration and the reference page all come from here."""

from dataclasses import MISSING, dataclass, field, replace
from typing import Any

from kbf_localization.registry import ACCELERATION_AXES, KINDS, POSE_AXES, TWIST_AXES, Kind
from kbf_localization.settings.plug_ins import kind_named


def parameter(default: Any, help: str, **about: Any) -> Any:
    """A field with its help and, optionally, its `unit`, inclusive `range`, `choices`, `lengths`, the keys it
    `excludes`, whether it is a file `path` (True, or the suffix that makes it one) or that of a file to be `written`,
    and whether it is `live` (can change in a running node).
    """
    return field(default=default, metadata={"help": help, **about})


PARTICLE_COUNTS = (100, 1_000_000)


@dataclass(frozen=True, kw_only=True)
class SensorSettings:
    name: str
    kind: str = parameter(MISSING, "What the sensor measures. Other packages can add kinds.", choices=tuple(KINDS))
    topic: str = parameter(MISSING, "The topic it publishes on.")
    type: str | None = parameter(
        None, "Message type, or the path of a `.msg` file. Default: the kind's own.", path=".msg"
    )
    frame: str | None = parameter(None, "The sensor's frame. Default: the one its messages name.")
    mount: tuple[float, ...] | None = parameter(
        None,
        "x y z roll pitch yaw in the base frame. Default: from `/tf_static`.",
        unit="m, rad",
        lengths=(6,),
    )
    delay: float = parameter(0.0, "How long before its stamp a reading was taken.", unit="s", range=(-10.0, 10.0))
    stamp: str = parameter(
        "header",
        "Which time to fuse at. A message with no header takes receipt.",
        choices=("header", "receipt"),
    )
    where: tuple[tuple[str, str], ...] = parameter((), "Use only messages with these fields, as in `{tag: 14}`.")
    use: tuple[str, ...] | None = parameter(
        None,
        "Axes to fuse. Default: `vx vy vyaw` for odometry and commands, `vyaw` for an IMU, else all that it has. "
        "With `motion: spatial`, odometry adds `vz`, and an IMU gives all its rates and accelerations.",
        choices=POSE_AXES + TWIST_AXES + ACCELERATION_AXES,
    )
    differential: bool = parameter(False, "Fuse the steps between poses, which then need not be in the map frame.")
    yaw_offset: float | None = parameter(
        None,
        "Makes the `yaw` a compass's: this is added to give the heading from east, so it includes the declination. "
        "Default: the offset is learned, or 0 with `learn: false`.",
        unit="rad",
        range=(-7.0, 7.0),
    )
    timeout: float = parameter(0.5, "How long a command holds if no other follows.", unit="s", range=(0.01, 3600.0))
    learn: bool = parameter(True, "Learn the sensor's noise and calibration. False freezes both.")
    stddev: float | None = parameter(
        None,
        "Starting noise of one range, position, speed or yaw rate (IMU). Default: the message's covariance.",
        unit="m, m/s or rad/s",
        range=(1e-6, 1e3),
        live=True,
    )
    yaw_rate_stddev: float | None = parameter(
        None,
        "Starting noise of one yaw rate.",
        unit="rad/s",
        range=(1e-6, 10.0),
        live=True,
    )
    angle_stddev: float | None = parameter(
        None, "Starting noise of one roll, pitch or yaw.", unit="rad", range=(1e-6, 3.0), live=True
    )
    bearing_stddev: float | None = parameter(
        None, "Starting noise of one bearing.", unit="rad", range=(1e-6, 3.0), live=True
    )
    noise: tuple[tuple[str, float], ...] = parameter(
        (), "Further starting noise levels, named as in the diagnostics.", range=(0.0, 1e3)
    )
    calibration: tuple[tuple[str, float], ...] = parameter(
        (), "Starting calibration, named as in the diagnostics. Constant with `learn: false`.", range=(-100.0, 100.0)
    )
    fields: tuple[tuple[str, str], ...] = parameter(
        (),
        "Where a message of any type has each value, as in `{vx: speed}`. Default: the standard type's own.",
        excludes=("range", "bearing", "position"),
    )
    items: str | None = parameter(None, "Path of the list of ranges. Default: one a message.")
    id: str | None = parameter(None, "Path of the landmark's id in an item, `index`, `header.frame_id` or `none`.")
    landmark: str | None = parameter(None, "The one landmark that this topic ranges to.", excludes=("id",))
    range: str | None = parameter(None, "Path of the range in an item; `.` is the item.")
    bearing: str | None = parameter(None, "Path of the bearing in an item, in radians.")
    position: str | None = parameter(
        None, "Path of a point that gives range and bearing.", excludes=("range", "bearing")
    )
    scale: float = parameter(
        1.0, "Turns the message's lengths into metres, in speeds and accelerations too.", range=(1e-9, 1e9)
    )
    options: tuple[tuple[str, Any], ...] = ()  # the keys that are its model's own

    @property
    def traits(self) -> Kind:
        """Its kind's entry in the registry."""
        return kind_named(self.kind)

    @property
    def has_bearings(self) -> bool:
        return self.traits.sees_landmarks and bool(
            self.bearing or self.position or {"bearing", "x"} & dict(self.fields).keys()
        )

    @property
    def axes(self) -> tuple[str, ...]:
        """The axes of the base that the sensor is fused on."""
        axes = self.use or self.default_axes(self.traits.planar_axes)
        return tuple(f"v{axis}" for axis in axes) if self.differential else axes

    def default_axes(self, usual: tuple[str, ...]) -> tuple[str, ...]:
        return self.traits.axes_from(dict(self.fields)) if self.fields else usual or self.traits.axes

    @property
    def reads_heading(self) -> bool:
        """Whether it gives the heading itself, and not just its changes."""
        return "yaw" in self.axes and (self.traits.gives_pose or self.yaw_offset is not None or not self.learn)

    @property
    def ties_to_map(self) -> bool:
        """Whether it fixes the position in the map frame."""
        return self.traits.ties_to_map or not set(self.axes).isdisjoint(("x", "y"))


@dataclass(frozen=True, kw_only=True)
class Settings:
    sensors: tuple[SensorSettings, ...] = parameter(MISSING, "The sensors, each under a name of your choice.")
    filter: str = parameter("ekf", "The filter; a node's executable sets its own.", choices=("ekf", "ukf", "particle"))
    motion: str = parameter("planar", "On level ground, or free in three dimensions.", choices=("planar", "spatial"))
    rate: float = parameter(50.0, "Output rate.", unit="Hz", range=(0.1, 1000.0), live=True)
    landmarks: str | None = parameter(None, "CSV (`id,x,y` and optionally `z` and `stddev`) or YAML file.", path=True)
    z_axis: str | None = parameter(
        None,
        "Which way the landmarks' z points, for a spatial base with only an IMU and ranges. Default: it is found out.",
        choices=("up", "down"),
    )
    map_landmarks: bool = parameter(
        False, "Place the landmarks that the file does not list, and refine those that have a `stddev`."
    )
    save_map: str | None = parameter(None, "CSV file that a node's `save_map` service writes.", written=True)
    datum: tuple[float, ...] | None = parameter(
        None,
        "Latitude, longitude and optionally altitude and yaw (of map x from east) of the map's origin. "
        "Default: the first landmark given by latitude, else the first fix.",
        unit="°, °, m, rad",
        lengths=(2, 3, 4),
    )
    initial_pose: tuple[float, ...] | None = parameter(
        None, "x y yaw, or x y z roll pitch yaw, at the start.", unit="m, rad", lengths=(3, 6)
    )
    initial_pose_stddev: tuple[float, ...] = parameter(
        (0.1, 0.1, 0.1), "How well `initial_pose` is known.", unit="m, rad", lengths=(3, 6), range=(0.0, 1e4)
    )
    save_pose: str | None = parameter(
        None, "File in which a node keeps its pose and calibration, to resume from.", written=True
    )
    ground_truth: str | None = parameter(None, "Odometry or PoseStamped topic; feeds NEES, never the estimate.")
    gate: float = parameter(
        10.0, "A residual beyond this many standard deviations is not fused.", range=(1.0, 1e6), live=True
    )
    max_position_stddev: float | None = parameter(
        None,
        "Beyond it the status is `uncertain`. Default: 1, or 5 with GNSS, or no limit with no map.",
        unit="m",
        range=(1e-3, 1e6),
        live=True,
    )
    max_heading_stddev: float | None = parameter(
        None,
        "The same for the heading. Default: 0.5, or no limit with no map or for a base that need not have a heading.",
        unit="rad",
        range=(1e-3, 1e6),
        live=True,
    )
    rewind_window: float = parameter(
        2.0, "How late a measurement may come and still be fused at its stamp.", unit="s", range=(0.0, 60.0)
    )
    particles: int | None = parameter(
        None, "Fixes the particle filter's count. Default: it adapts to the spread.", range=PARTICLE_COUNTS
    )
    min_particles: int = parameter(1000, "The least that the count adapts to.", range=PARTICLE_COUNTS)
    max_particles: int = parameter(20000, "The most that the count adapts to.", range=PARTICLE_COUNTS)
    resampling: str = parameter(
        "systematic",
        "How the particle filter resamples.",
        choices=("systematic", "stratified", "residual", "multinomial"),
    )
    seed: int = parameter(0, "Seeds the particles, so that a run repeats.", range=(0, 2**32 - 1))
    map_frame: str = parameter("map", "The frame that the landmarks are in.")
    odom_frame: str = parameter("odom", "The smooth, drifting frame.")
    base_frame: str = parameter("base_link", "The robot's frame.")
    publish_tf: str = parameter(
        "auto",
        "Which transforms to send; `auto` completes the tree and never duplicates one.",
        choices=("auto", "map_to_odom", "odom_to_base", "both", "none"),
    )
    publish_acceleration: bool = parameter(False, "Also publish `accel/filtered`.")
    transform_tolerance: float = parameter(0.1, "How far map→odom is post-dated.", unit="s", range=(0.0, 10.0))
    autostart: bool = parameter(True, "A node configures and activates itself. False leaves that to a manager.")

    def with_axes(self) -> "Settings":
        """The same, with the default axes of a spatial base spelt out."""
        if self.motion != "spatial":
            return self
        sensors = (
            replace(each, use=each.use or each.default_axes(each.traits.spatial_axes))
            if each.traits.spatial_axes
            else each
            for each in self.sensors
        )
        return replace(self, sensors=tuple(sensors))

    @property
    def initial_pose_variances(self) -> list[float]:
        """Of x y z roll pitch yaw. Of three figures, the second serves for z too, and the third for every angle."""
        variances = [stddev * stddev for stddev in self.initial_pose_stddev]
        return variances if len(variances) == 6 else [variances[k] for k in (0, 1, 1, 2, 2, 2)]

    @property
    def tied_to_map(self) -> bool:
        """Whether any sensor fixes the pose in the map frame."""
        return any(sensor.ties_to_map for sensor in self.sensors)

    @property
    def sees_landmarks(self) -> bool:
        return any(sensor.traits.sees_landmarks for sensor in self.sensors)

    @property
    def aligns_in_motion(self) -> bool:
        """Whether only an IMU's accelerations say which way the base is turned in the map."""
        sensors = self.with_axes().sensors
        forces = set(ACCELERATION_AXES if self.motion == "spatial" else ACCELERATION_AXES[:2])
        driven = any(forces <= set(each.axes) for each in sensors)
        told = any("vx" in each.axes or each.has_bearings or each.reads_heading for each in sensors)
        return driven and self.tied_to_map and not told and not self.map_landmarks

    @property
    def is_inertial(self) -> bool:
        """Whether they alone also say which way is up."""
        sensors = [each for each in self.with_axes().sensors if each.axes or each.ties_to_map]
        return (
            self.motion == "spatial"
            and self.aligns_in_motion
            and all(
                each.traits.sees_landmarks or (each.traits.inertial and set(each.axes).isdisjoint(POSE_AXES))
                for each in sensors
            )
        )

    @property
    def doubts_z_axis(self) -> bool:
        return self.z_axis is None and self.is_inertial and len(self.initial_pose or ()) < 6

    @property
    def could_be_mirrored(self) -> bool:
        """Whether listed landmarks are all that ties odometry to the map."""
        tying = {each.traits.sees_landmarks for each in self.sensors if each.ties_to_map}
        return tying == {True} and any("vx" in each.axes for each in self.sensors) and not self.map_landmarks

    @property
    def lacks_landmarks(self) -> bool:
        """Whether there are ranges, with no landmarks to range to and none to be mapped."""
        return not (self.landmarks or self.map_landmarks) and self.sees_landmarks
