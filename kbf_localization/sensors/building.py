"""Makes a Sensor for each input that the settings name, with the factories that the registry names."""

from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

from kbf_localization.global_localization.relocalizer import Relocalizer
from kbf_localization.maps.geodetic import Earth
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.process.base import ProcessModel
from kbf_localization.sensors.absolute.gnss import Gnss
from kbf_localization.sensors.absolute.pose import Move, Pose
from kbf_localization.sensors.base import Sensor
from kbf_localization.sensors.custom import CustomSensor
from kbf_localization.sensors.landmarks.sensor import LandmarkSensor
from kbf_localization.sensors.landmarks.slam import SlamSensor
from kbf_localization.sensors.rates.command import Command
from kbf_localization.sensors.rates.imu import Imu
from kbf_localization.sensors.rates.odometry import Odometry
from kbf_localization.settings.schema import SensorSettings, Settings


@dataclass
class Site:
    """What a kind's factory builds on. `built` has the better-ranked sensors, and `defined` the axes that they use."""

    settings: Settings
    motion: ProcessModel
    landmarks: Landmarks
    relocalizer: Relocalizer
    earth: Earth
    move: Move
    rank: int = 0
    built: dict[int, Sensor] = field(default_factory=dict)
    defined: set[str] = field(default_factory=set)


def ranks(settings: Settings) -> list[int]:
    """Of each sensor, by its kind and then by its place in the settings. Lower is better."""
    count = len(settings.sensors)
    return [sensor.traits.order * count + number for number, sensor in enumerate(settings.sensors)]


def build_sensors(site: Site) -> list[Sensor]:
    """In the order of the settings. They are built best first, since the first on an axis defines its units."""
    settings = site.settings
    for rank, number in sorted((rank, number) for number, rank in enumerate(ranks(settings))):
        own, site.rank = settings.sensors[number], rank
        site.built[number] = resolve_name(own.traits.factory)(own, site)
        site.built[number].gate = settings.gate
        site.defined.update(own.axes)
        if settings.motion == "spatial" and "az" in own.axes:
            site.defined.update(("vx", "vy", "vz"))
    sensors = [site.built[number] for number in range(len(site.built))]
    _check_gyros_against_wheels(sensors)
    return sensors


def imu(own: SensorSettings, site: Site) -> Sensor:
    sensor = Imu(own, site.motion, site.rank, site.defined, site.earth)
    turning = (each for each in site.settings.sensors if "vyaw" in each.axes)
    sensor.compass.witnesses = sum(not each.traits.commanded for each in turning)
    return sensor


def odometry(own: SensorSettings, site: Site) -> Sensor:
    """A twist is odometry with no pose, and a differential pose is odometry with no twist."""
    in_metres = {"vx"} if site.motion.spatial else set()  # so the sensor has a scale of its own
    return Odometry(own, site.motion, site.rank, site.defined | in_metres)


def command(own: SensorSettings, site: Site) -> Sensor:
    return Command(own, site.motion, site.rank)


def pose(own: SensorSettings, site: Site) -> Sensor:
    return odometry(own, site) if own.differential else Pose(own, site.motion, site.relocalizer, site.move)


def gnss(own: SensorSettings, site: Site) -> Sensor:
    alone = sum(each.ties_to_map for each in site.settings.sensors) == 1
    return Gnss(own, site.motion, site.relocalizer, site.move, site.earth, alone)


def ranges(own: SensorSettings, site: Site) -> Sensor:
    others = [each for each in site.built.values() if isinstance(each, LandmarkSensor)]
    sensor: Any = SlamSensor if site.settings.map_landmarks else LandmarkSensor
    return sensor(own, site.motion, site.landmarks, site.relocalizer, "vx" in site.defined, others)


def custom(own: SensorSettings, site: Site) -> Sensor:
    return CustomSensor(own, site.motion, site.relocalizer)


def _check_gyros_against_wheels(sensors: list[Sensor]) -> None:
    wheels = [each for each in sensors if isinstance(each, Odometry) and "vyaw" in each.settings.axes]
    for sensor in sensors:
        if isinstance(sensor, Imu) and wheels:
            sensor.check_against(wheels[0])
