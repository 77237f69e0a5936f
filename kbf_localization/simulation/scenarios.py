"""What can be simulated, and the scenarios that `kbf simulate` knows by name."""

from dataclasses import dataclass
from typing import Literal

Mount = tuple[float, float, float, float, float, float]  # x y z roll pitch yaw in the base frame


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """A robot touring a hall. Units are s, m and rad, and times count from the start. Vary it with `replace`."""

    about: str = ""
    duration: float = 120.0
    hall: tuple[float, float] = (20.0, 14.0)
    anchors: int | tuple[tuple[float, ...], ...] = 6  # so many along the walls, or rows of x y and optionally z
    anchor_heights: tuple[float, float] | None = (2.0, 3.0)  # None: level with the tag, and not in the map

    drive: Literal["differential", "ackermann", "holonomic", "flying"] = "differential"
    speed: float = 1.2  # at most, in flight along each axis; 0 stays parked
    ceiling: float = 6.0  # over a flight
    tumbling: float = 1.0  # scales a flight's rates of turn; 0 stays level
    circling: float | None = None  # a steady yaw rate at `speed`, in place of the tour
    route: tuple[tuple[float, float], ...] = ()  # x y of the start and the goals, driven round and round; else random
    stop_share: float = 0.25  # of the straights end in a stop
    carried_at: float | None = None  # when it is put down far away, unfelt by the wheels and the gyro

    # Messages a second; 0 leaves the sensor out. The ranges go round the anchors, one a message.
    imu_rate: float = 100.0
    odometry_rate: float = 50.0
    range_rate: float = 20.0
    scans: bool = False  # all anchors are read at the same instant
    truth_rate: float = 50.0
    jitter: float = 0.1  # a reading is early or late by up to this share of its period; below 0.5
    # From stamp to arrival, on average: it varies by half of that either way.
    imu_latency: float = 0.002
    odometry_latency: float = 0.005
    range_latency: float = 0.03
    # From the reading to its stamp.
    imu_delay: float = 0.0
    odometry_delay: float = 0.0
    range_delay: float = 0.0

    imu_mount: Mount = (0.05, 0.0, 0.1, 0.0, 0.0, 0.0)
    odometry_mount: Mount = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    range_mount: Mount = (0.15, 0.0, 0.5, 0.0, 0.0, 0.0)

    # White noise: the standard deviation of one reading.
    gyro_noise: float = 0.005
    acceleration_noise: float = 0.05
    orientation_noise: float = 0.02
    speed_noise: float = 0.02
    yaw_rate_noise: float = 0.03
    range_noise: float = 0.1
    bearing_noise: float = 0.02
    quiet_at_rest: bool = True  # wheels that stand still read exactly zero, as encoders do

    # Calibration errors: the standard deviation that each is drawn with, once a run.
    speed_scale: float = 0.02
    yaw_rate_scale: float = 0.03
    travel_angle: float = 0.01
    gyro_bias: float = 0.005
    acceleration_bias: float = 0.05  # in flight only
    range_scale: float = 0.01
    range_bias: float = 0.1
    anchor_bias: float = 0.05

    bearings: bool = False
    ids: bool = True
    reach: float = float("inf")  # anchors further off are not heard
    blocked: float = 0.0  # share of the ranges that read long, in bursts for each anchor
    blocked_excess: tuple[float, float] = (0.3, 3.0)
    blocked_burst: float = 3.0
    racks: tuple[tuple[float, float, float, float], ...] = ()  # x y of each one's two ends
    rack_excess: float = 0.4  # added to a range that passes squarely through one, and up to twice that at a slant
    rack_scatter: float = 0.25  # of that excess, from echoes
    rack_loss: float = 0.3  # share of the ranges through one that never arrive
    loss: float = 0.0  # share of all messages that never arrive
    dropouts: tuple[tuple[str, float, float], ...] = ()  # sensor ("wheels", "imu" or "uwb"), from, until

    # What the filter is told.
    covariances: bool = True  # the true white noise, or zeros
    delays_given: bool = True
    particles: int | None = None  # asks for the particle filter, with so many
    initial_pose: bool = True  # drawn around the truth with `initial_pose_stddev`
    initial_pose_stddev: tuple[float, ...] = (0.1, 0.1, 0.1)  # x y yaw, or in flight x y z roll pitch yaw


SCENARIOS = {
    "hall": Scenario(
        about="Wheels, an IMU and six anchors; the ranges stop for 10 s.",
        duration=180.0,
        dropouts=(("uwb", 100.0, 110.0),),
    ),
    "blocked": Scenario(about="Three ranges in ten read 0.3-3 m long, in bursts.", blocked=0.3),
    "racks": Scenario(
        about="Three rows of racks, which lengthen or lose half of the ranges.",
        duration=200.0,
        hall=(30.0, 20.0),
        anchors=8,
        racks=((7.0, 5.5, 23.0, 5.5), (7.0, 10.0, 23.0, 10.0), (7.0, 14.5, 23.0, 14.5)),
        route=((3, 3), (27, 3), (27, 7.7), (3, 7.7), (3, 12.2), (27, 12.2), (27, 17), (3, 17)),
        speed=1.8,
        range_rate=40.0,
    ),
    "dropouts": Scenario(
        about="One message in twenty is lost, and each sensor in turn goes silent.",
        loss=0.05,
        dropouts=(("imu", 20.0, 35.0), ("wheels", 50.0, 60.0), ("uwb", 75.0, 95.0)),
    ),
    "carried": Scenario(about="The robot is carried across the hall after a minute.", carried_at=60.0),
    "ranges-only": Scenario(about="A tag and six anchors, and nothing else.", imu_rate=0.0, odometry_rate=0.0),
    "bearings": Scenario(
        about="Wheels, and range and bearing to the landmarks within 8 m.",
        imu_rate=0.0,
        bearings=True,
        anchors=12,
        anchor_heights=None,
        reach=8.0,
    ),
    "dead-reckoning": Scenario(about="Wheels and an IMU, with no landmarks.", range_rate=0.0),
    "ackermann": Scenario(about="A car-like robot, which cannot turn on the spot.", drive="ackermann"),
    "holonomic": Scenario(about="A robot that also drives sideways.", drive="holonomic"),
    "flight": Scenario(
        about="A drone with an IMU and eight anchors, through full rolls and ±90° of pitch.",
        duration=60.0,
        drive="flying",
        speed=2.5,
        anchors=(
            *((0.0, 0.0, 0.3), (20.0, 0.0, 5.5), (20.0, 14.0, 0.8), (0.0, 14.0, 6.0)),
            *((10.0, 0.0, 1.5), (20.0, 7.0, 3.0), (10.0, 14.0, 5.0), (0.0, 7.0, 4.0)),
        ),
        odometry_rate=0.0,
        range_rate=40.0,
        imu_mount=(0.08, -0.03, 0.05, 0.1, -0.2, 0.5),
        range_mount=(-0.1, 0.05, 0.2, 0.0, 0.0, 0.0),
        initial_pose_stddev=(0.1, 0.1, 0.1, 0.05, 0.05, 0.1),
    ),
    "plaza100": Scenario(
        about="The textbook experiment: four landmarks in 100 × 100 m, 500 particles, no start pose.",
        duration=31.0,
        hall=(100.0, 100.0),
        anchors=((20.0, 20.0), (80.0, 20.0), (80.0, 80.0), (20.0, 80.0)),
        speed=1.0,
        circling=0.4,
        imu_rate=0.0,
        odometry_rate=1.0,
        range_rate=4.0,
        scans=True,
        jitter=0.0,
        range_mount=(0.0, 0.0, 0.0, 0.0, 0.0, 0.0),
        speed_noise=0.05,
        yaw_rate_noise=0.05,
        range_noise=0.1,
        speed_scale=0.0,
        yaw_rate_scale=0.0,
        travel_angle=0.0,
        range_scale=0.0,
        range_bias=0.0,
        anchor_bias=0.0,
        particles=500,
        initial_pose=False,
    ),
}
