"""Parameter files to `Settings` and back. What is allowed comes from the fields of `settings` alone."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import MISSING, Field, fields
from pathlib import Path
from typing import Any, TypeVar

import yaml

from kbf_localization.errors import InputError
from kbf_localization.io.files.text import located, nearest, parse_yaml, read_text, shown
from kbf_localization.io.parameters.ros_sections import MARKER, dotted, plain_values_for, values_for
from kbf_localization.io.parameters.values import convert, is_mapping, scalar
from kbf_localization.maps.geodetic import check_on_earth
from kbf_localization.registry import KINDS
from kbf_localization.settings.keys import SENSOR_FIELDS, check_fields, keys_of, kinds_with
from kbf_localization.settings.plug_ins import kind_names
from kbf_localization.settings.schema import SensorSettings, Settings

Plain = TypeVar("Plain")

MAX_MEGABYTES = 1
ROS_KEYS = ("use_sim_time", "qos_overrides", "start_type_description_service")
TOP_FIELDS = {field.name: field for field in fields(Settings) if field.name != "sensors"}


class _BadKey(InputError):
    """A fault in one key, so that the file or the command line that gave it can be named."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def load_settings(
    path: Path | str, node_name: str | None = None, overrides: Mapping[str, Any] | None = None
) -> Settings:
    """`node_name` includes the namespace. `overrides` beat the file; their paths start at the working directory."""
    return load_layers([Path(path)], node_name, overrides)[0]


def load_layers(
    paths: Sequence[Path], node_name: str | None = None, overrides: Mapping[str, Any] | None = None
) -> tuple[Settings, dict[str, Any]]:
    """As `load_settings`, where each file beats those before it. Also returns the values that are ROS's own."""
    values, origins = _layered(paths, node_name, overrides)
    with _blaming(paths, origins):
        settings = _settings(values, origins, node_name)
    return settings, {name: value for name, value in values.items() if name.startswith(ROS_KEYS)}


def load_setting(name: str, paths: Sequence[Path], node_name: str, overrides: Mapping[str, Any]) -> Any:
    """One general key, whatever is wrong with the others. An override spares reading the files."""
    values, origins = _layered([] if name in overrides else paths, node_name, overrides)
    with located(origins.get(name)):
        return _arguments({name: values.get(name)}, TOP_FIELDS, "", origins).get(name, TOP_FIELDS[name].default)


def load_plain(
    kind: type[Plain], paths: Sequence[Path], node_name: str, overrides: Mapping[str, Any] | None = None
) -> tuple[Plain, dict[str, Any]]:
    """As `load_layers`, for any other dataclass of `parameter` fields."""
    known = fields_of(kind)
    keys = [*known, *ROS_KEYS]
    values, origins = _layered(paths, node_name, overrides, lambda file: plain_values_for(file, node_name, keys))
    for_ros = {name: values.pop(name) for name in list(values) if name.startswith(ROS_KEYS)}
    with _blaming(paths, origins):
        return kind(**_arguments(values, known, "", origins)), for_ros


def fields_of(kind: Any) -> dict[str, Field]:
    return {field.name: field for field in fields(kind)}


@contextmanager
def _blaming(paths: Sequence[Path], origins: Mapping[str, Path | None]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        place: object = ", ".join(map(str, paths))
        if isinstance(error, _BadKey) and error.key in origins:
            place = origins[error.key] or "the command line"
        with located(place):
            raise


def _layered(
    paths: Sequence[Path],
    node_name: str | None,
    overrides: Mapping[str, Any] | None,
    select: Callable[[Any], dict[str, Any]] | None = None,
) -> tuple[dict[str, Any], dict[str, Path | None]]:
    """The values, and the file that each came from."""
    given = {name: value for name, value in dotted(overrides or {}).items() if value is not None}
    values: dict[str, Any] = {}
    origins: dict[str, Path | None] = {}
    for path in paths:
        with located(path):
            document = parse_yaml(read_text(path, MAX_MEGABYTES))
            layer = (
                select(document) if select else values_for(document, node_name, given.get("filter", Settings.filter))
            )
        values |= layer
        origins |= dict.fromkeys(layer, path)
    return values | given, origins | dict.fromkeys(given)


def parse_settings(
    values: Mapping[str, Any], origin: Path | None = None, node_name: str | None = None, **settled: Any
) -> Settings:
    """Keys are nested or dotted. Paths start at the file `origin`, or else at the working directory.

    What is `settled` is taken as it is, as when `landmarks` names no file because the caller has them.
    """
    with located(origin):
        flat = dotted(values)
        return _settings(flat, dict.fromkeys(flat, origin), node_name, **settled)


def parameters_of(settings: Settings) -> Iterator[tuple[str, Field, Any]]:
    """The dotted name, field and value of each parameter that applies, set or not."""
    for name, field in TOP_FIELDS.items():
        yield name, field, getattr(settings, name)
    for sensor in settings.sensors:
        for name, field in keys_of(sensor.kind).items():
            yield f"sensors.{sensor.name}.{name}", field, _value(sensor, field)


def flatten(settings: Settings) -> dict[str, Any]:
    """Dotted names and values of one type each, as rclpy wants them. What is not set is left out."""
    return dotted(
        {name: _plain(field, value) for name, field, value in parameters_of(settings) if value not in (None, ())}
    )


def dump_settings(settings: Settings) -> str:
    """A parameter file that loads back equal, with only what differs from the defaults."""
    values = _changed(settings, TOP_FIELDS)
    values["sensors"] = {sensor.name: _changed(sensor, keys_of(sensor.kind)) for sensor in settings.sensors}
    document = {"/**": {MARKER: values}}
    return yaml.safe_dump(document, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)


def _changed(owner: Any, known: Mapping[str, Field]) -> dict[str, Any]:
    values = ((field, _value(owner, field)) for field in known.values())
    return {field.name: _plain(field, value) for field, value in values if value != field.default}


def _value(owner: Any, field: Field) -> Any:
    if field.name in owner.__dataclass_fields__:
        return getattr(owner, field.name)
    return dict(owner.options).get(field.name, field.default)


def _plain(field: Field, value: Any) -> Any:
    return dict(value) if is_mapping(field) else list(value) if isinstance(value, tuple) else value


def _settings(
    values: Mapping[str, Any], origins: Mapping[str, Path | None], node_name: str | None, **settled: Any
) -> Settings:
    top: dict[str, Any] = {}
    by_sensor: dict[str, dict[str, Any]] = {}
    for name, value in values.items():
        head, _, rest = name.partition(".")
        sensor, _, key = rest.partition(".")
        if head == "sensors" and key:
            by_sensor.setdefault(sensor, {})[key] = value
        elif head == "sensors" and (sensor or value is not None):
            raise InputError(f"{name}: each sensor needs a name and keys, as in `imu: {{kind: imu, topic: imu}}`.")
        elif head not in (*ROS_KEYS, "sensors"):
            top[name] = value
    arguments = _arguments(top, TOP_FIELDS, "", origins) | settled
    if not by_sensor:
        node = f" for the node /{node_name.lstrip('/')}" if node_name else ""
        cure = "Add some, as in `sensors: {wheels: {kind: odometry, topic: odom}}`."
        if node_name and not any(origins.values()):
            cure += " A node takes its file as `--ros-args --params-file FILE`."
        raise InputError(f"no sensors{node}. {cure}")
    sensors = tuple(_sensor(name, keys, origins) for name, keys in by_sensor.items())
    return _consistent(Settings(sensors=sensors, **arguments))


def _sensor(name: str, values: Mapping[str, Any], origins: Mapping[str, Path | None]) -> SensorSettings:
    prefix, kind = f"sensors.{name}.", values.get("kind")
    known = SENSOR_FIELDS  # with no kind, these show what is missing or misspelt
    if kind is not None:
        with _about(prefix + "kind"):
            kind = scalar(str, kind, {"choices": KINDS if str(kind).lower() in KINDS else kind_names()})
            known = keys_of(kind)
    for key in (key.partition(".")[0] for key, value in values.items() if value is not None):
        if key not in known and (kinds := kinds_with(key)):
            with _about(prefix + key):
                raise InputError(f"is for {' and '.join(kinds)} sensors, not {kind}. Remove it.")
    arguments = _arguments(values, SENSOR_FIELDS | known, prefix, origins)
    options = tuple((key, arguments.pop(key)) for key in list(arguments) if key not in SENSOR_FIELDS)
    sensor = SensorSettings(name=name, options=options, **arguments)
    if sensor.fields:
        with _about(prefix + "fields"):
            check_fields(sensor.traits, dict(sensor.fields))
    return sensor


@contextmanager
def _about(key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise _BadKey(key, f"{key}: {error}") from None


def _arguments(
    values: Mapping[str, Any], known: Mapping[str, Field], prefix: str, origins: Mapping[str, Path | None]
) -> dict[str, Any]:
    given = _by_field(values, known, prefix)
    arguments: dict[str, Any] = {}
    for name, field in known.items():
        about = field.metadata
        with _about(prefix + name):
            if name in given:
                if rivals := given.keys() & about.get("excludes", ()):
                    raise InputError(f"cannot go with `{min(rivals)}`. Keep one of the two.")
                arguments[name] = convert(field, given[name], origins.get(prefix + name))
            elif field.default is MISSING:
                raise InputError(f"is missing. Give {' or '.join(about.get('choices', ['one']))}.")
    return arguments


def _by_field(values: Mapping[str, Any], known: Mapping[str, Field], prefix: str) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for key, value in values.items():
        name, _, member = key.partition(".")
        if name not in known:
            raise _BadKey(prefix + key, f"unknown key {shown(prefix + name)}. {_advice(name, known, prefix)}")
        if member and isinstance(given.setdefault(name, {}), dict):
            given[name][member] = value
        elif value is not None:
            given[name] = value
    return given


def _advice(name: str, known: Mapping[str, Field], prefix: str) -> str:
    localizer = known is TOP_FIELDS or bool(prefix)
    keys = known if prefix else [*known, *["sensors"] * localizer, *ROS_KEYS]
    if localizer and name in TOP_FIELDS.keys() | SENSOR_FIELDS.keys():
        elsewhere = f"belongs {'beside `sensors`' if prefix else 'under a sensor'}: check its indent."
        slip = nearest(name, keys, 0.9)  # `landmark` and `landmarks` are both keys
        return f"Did you mean {slip}? `{name}` {elsewhere}" if slip else f"It {elsewhere}"
    guess = nearest(name, keys)
    return f"Did you mean {guess}?" if guess else f"The keys are {', '.join(known)}."


def _consistent(settings: Settings) -> Settings:
    for sensor in settings.sensors:
        if sensor.traits.sees_landmarks and settings.lacks_landmarks:
            raise InputError(
                f"sensors.{sensor.name} needs landmarks to range to. "
                "Set `landmarks` to a CSV of id,x,y, or `map_landmarks: true`."
            )
    tying = [sensor for sensor in settings.sensors if sensor.ties_to_map]
    if tying and all(sensor.traits.model for sensor in tying) and settings.initial_pose is None:
        raise InputError(f"sensors.{tying[0].name} can follow the pose, but cannot find it. Set `initial_pose`.")
    if settings.filter == "particle" and settings.map_landmarks:
        raise InputError("the particle filter cannot map landmarks. Use the ekf or the ukf, or unset `map_landmarks`.")
    if settings.filter == "particle" and settings.motion != "planar":
        raise InputError("the particle filter is planar. Set `motion: planar`, or use the ekf or the ukf.")
    if settings.datum:
        with located("datum"):
            check_on_earth(*settings.datum[:2])
    if settings.z_axis == "down" and not settings.is_inertial:
        raise InputError(
            "`z_axis: down` is for a spatial base with only an IMU's rates and accelerations, and ranges to listed "
            "landmarks. Negate the landmarks' y and z instead."
        )
    if settings.min_particles > settings.max_particles:
        raise InputError("min_particles is above max_particles. Lower it, or set `particles` to fix the count.")
    if settings.base_frame in (settings.map_frame, settings.odom_frame) or settings.map_frame == settings.odom_frame:
        raise InputError("map_frame, odom_frame and base_frame must differ. Rename one.")
    return settings
