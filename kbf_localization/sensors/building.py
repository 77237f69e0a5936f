"""Makes a Sensor for each input that the settings name."""

from typing import Any

from kbf_localization.global_localization.relocalizer import Relocalizer
from kbf_localization.maps.geodetic import Earth
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.process.base import ProcessModel
from kbf_localization.sensors.absolute.gnss import Gnss
from kbf_localization.sensors.absolute.pose import Move, Pose
from kbf_localization.sensors.base import Sensor
from kbf_localization.sensors.landmarks.sensor import LandmarkSensor
from kbf_localization.sensors.landmarks.slam import SlamSensor
from kbf_localization.sensors.rates.command import Command
from kbf_localization.sensors.rates.imu import Imu
from kbf_localization.sensors.rates.odometry import Odometry
from kbf_localization.settings.schema import Settings

# Where two kinds measure one axis, the earlier leads. It is also the order of fusing at equal stamps.
KINDS = ("imu", "odometry", "twist", "pose", "command", "gnss", "range")


def ranks(settings: Settings) -> list[int]:
    """Of each sensor, by its kind and then by its place in the settings. Lower is better."""
    count = len(settings.sensors)
    return [KINDS.index(sensor.kind) * count + number for number, sensor in enumerate(settings.sensors)]


def build_sensors(
    settings: Settings, motion: ProcessModel, landmarks: Landmarks, relocalizer: Relocalizer, earth: Earth, move: Move
) -> list[Sensor]:
    """In the order of the settings. They are built best first, since the first on an axis defines its units."""
    built: dict[int, Sensor] = {}
    defined: set[str] = set()
    for rank, number in sorted((rank, number) for number, rank in enumerate(ranks(settings))):
        own = settings.sensors[number]
        if own.kind == "range":
            others = [each for each in built.values() if isinstance(each, LandmarkSensor)]
            kind: Any = SlamSensor if settings.map_landmarks else LandmarkSensor
            built[number] = kind(own, motion, landmarks, relocalizer, "vx" in defined, others)
        elif own.kind == "gnss":
            alone = sum(each.ties_to_map for each in settings.sensors) == 1
            built[number] = Gnss(own, motion, relocalizer, move, earth, alone)
        elif own.kind == "pose" and not own.differential:
            built[number] = Pose(own, motion, relocalizer, move)
        elif own.kind == "command":
            built[number] = Command(own, motion, rank)
        elif own.kind == "imu":
            built[number] = Imu(own, motion, rank, defined, earth)
        else:  # a twist is odometry with no pose, and a differential pose is odometry with no twist
            built[number] = Odometry(own, motion, rank, defined)
        built[number].gate = settings.gate
        defined.update(own.axes)
        if settings.motion == "spatial" and "az" in own.axes:
            defined.update(("vx", "vy", "vz"))
    sensors = [built[number] for number in range(len(built))]
    _check_gyros_against_wheels(sensors)
    return sensors


def _check_gyros_against_wheels(sensors: list[Sensor]) -> None:
    wheels = [each for each in sensors if isinstance(each, Odometry) and "vyaw" in each.settings.axes]
    for sensor in sensors:
        if isinstance(sensor, Imu) and wheels:
            sensor.check_against(wheels[0])
