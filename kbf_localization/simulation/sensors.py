"""What each sensor reads along a tour: rows in the layout of a Measurement, and their true variances."""

import numpy as np
from transforms3d.euler import euler2mat, euler2quat

from kbf_localization.core.arrays import Array
from kbf_localization.maps.geodetic import GRAVITY
from kbf_localization.records.measurement import ANGULAR, ENTRIES, LINEAR, ORIENTATION, POSITION
from kbf_localization.simulation.recording import wrapped
from kbf_localization.simulation.scenarios import Mount, Scenario
from kbf_localization.simulation.tour import Tour

NO_SLIP_VARIANCE = 1e-6  # stated for a velocity that the wheels cannot have, as zero would mean unknown


def read_imu(
    scenario: Scenario, tour: Tour, times: Array, errors: dict[str, float], rng: np.random.Generator
) -> tuple[Array, Array]:
    """Rates, specific force (so +g upwards at rest) and orientation in the map, all of the IMU's own frame."""
    offset, base_R_imu = _placed(scenario.imu_mount)
    (vx, vy, rate), (dvx, dvy, drate) = tour.at(times, tour.twists).T, tour.at(times, tour.twist_rates).T
    force = np.column_stack(
        [
            dvx - rate * vy - drate * offset[1] - rate**2 * offset[0],
            dvy + rate * vx + drate * offset[0] - rate**2 * offset[1],
            np.full(len(times), GRAVITY),
        ]
    )
    rates = np.outer(rate + errors["gyro_bias"], [0.0, 0.0, 1.0])
    yaw = tour.at(times, tour.poses)[:, 2] + rng.normal(0.0, scenario.orientation_noise, len(times))

    values, variances = np.full((len(times), ENTRIES), np.nan), np.full(ENTRIES, np.nan)
    for first, vectors, noise in (LINEAR, force, scenario.acceleration_noise), (ANGULAR, rates, scenario.gyro_noise):
        values[:, first : first + 3] = rng.normal(vectors @ base_R_imu, noise)
        variances[first : first + 3] = noise**2
    values[:, ORIENTATION:] = _yawed(yaw, euler2quat(*scenario.imu_mount[3:]))
    variances[ORIENTATION : ORIENTATION + 3] = scenario.orientation_noise**2
    return values, variances


def read_odometry(
    scenario: Scenario, tour: Tour, times: Array, errors: dict[str, float], rng: np.random.Generator
) -> tuple[Array, Array]:
    """The mean twist over the interval that ends at each time, and the pose that those twists add up to."""
    edges = np.concatenate([[times[0] - 1.0 / scenario.odometry_rate], times])
    true = tour.mean_twists(edges)
    sideways = scenario.drive == "holonomic"
    noise = rng.normal(0.0, [scenario.speed_noise, scenario.speed_noise, scenario.yaw_rate_noise], true.shape)
    if scenario.quiet_at_rest:
        noise[np.abs(true).max(axis=1) < 1e-9] = 0.0
    velocity = (true[:, 0] + 1j * true[:, 1]) * np.exp(-1j * errors["travel_angle"]) * errors["speed_scale"]
    vx, vy = velocity.real + noise[:, 0], (velocity.imag + noise[:, 1]) * sideways
    rate = true[:, 2] * errors["yaw_rate_scale"] + noise[:, 2]

    offset, base_R_child = _placed(scenario.odometry_mount)
    linear = np.column_stack([vx - rate * offset[1], vy + rate * offset[0], np.zeros(len(times))])
    turns = rate * np.diff(edges)
    yaw = np.cumsum(turns)
    chords = (linear[:, 0] + 1j * linear[:, 1]) * np.diff(edges) * np.sinc(turns / (2 * np.pi))
    path = np.cumsum(chords * np.exp(1j * (yaw - turns / 2)))

    values, variances = np.zeros((len(times), ENTRIES)), np.zeros(ENTRIES)
    values[:, LINEAR : LINEAR + 3] = linear @ base_R_child
    values[:, ANGULAR : ANGULAR + 3] = np.outer(rate, base_R_child[2])
    values[:, POSITION], values[:, POSITION + 1] = path.real, path.imag
    values[:, ORIENTATION:] = _yawed(yaw, euler2quat(*scenario.odometry_mount[3:]))
    sideways_variance = scenario.speed_noise**2 if sideways else NO_SLIP_VARIANCE
    variances[LINEAR : LINEAR + 3] = [scenario.speed_noise**2, sideways_variance, NO_SLIP_VARIANCE] @ base_R_child**2
    variances[ANGULAR : ANGULAR + 3] = scenario.yaw_rate_noise**2
    return values, variances


def sight_lines(scenario: Scenario, tour: Tour, times: Array, anchors: Array) -> Array:
    """From the tag to one anchor at each time, in the tag's frame. An anchor with no height is level with it."""
    offset, base_R_tag = _placed(scenario.range_mount)
    x, y, yaw = tour.at(times, tour.poses).T
    in_base = (anchors[:, 0] - x + 1j * (anchors[:, 1] - y)) * np.exp(-1j * yaw)
    return np.nan_to_num(np.column_stack([in_base.real, in_base.imag, anchors[:, 2]]) - offset) @ base_R_tag


def read_ranges(
    scenario: Scenario, lines: Array, biases: Array, errors: dict[str, float], rng: np.random.Generator
) -> tuple[Array, Array]:
    """Slant range, and bearing if the scenario has it, along each of the sight `lines`."""
    ranges = rng.normal(np.linalg.norm(lines, axis=1) * errors["range_scale"] + biases, scenario.range_noise)
    if not scenario.bearings:
        return ranges[:, None], np.array([scenario.range_noise**2])
    bearings = wrapped(rng.normal(np.arctan2(lines[:, 1], lines[:, 0]), scenario.bearing_noise))
    return np.column_stack([ranges, bearings]), np.square([scenario.range_noise, scenario.bearing_noise])


def blocked_excess(scenario: Scenario, times: Array, anchors: np.ndarray, rng: np.random.Generator) -> Array:
    """How much too long each range reads. Each anchor's time is cut into bursts, which are blocked or clear."""
    count = anchors.max() + 1
    bursts = (times / scenario.blocked_burst + rng.random(count)[anchors]).astype(int)
    shape = (count, bursts.max() + 1)
    return (rng.uniform(*scenario.blocked_excess, shape) * (rng.random(shape) < scenario.blocked))[anchors, bursts]


def through_racks(
    scenario: Scenario, bases: Array, anchors: Array, rng: np.random.Generator
) -> tuple[Array, np.ndarray]:
    """How much too long each range reads for the racks between these rows of x y, and whether it arrives at all."""
    here, there = (rows[:, :1] + 1j * rows[:, 1:2] for rows in (bases, anchors))
    first, last = np.array(scenario.racks, float).view(complex).T
    near, far = (here - first) / (last - first), (there - first) / (last - first)  # each rack now runs from 0 to 1
    meets = (near.conj() * far).imag / (far - near).imag
    crossed = (near.imag * far.imag < 0) & (meets > 0) & (meets < 1)
    depth = np.sum(crossed / np.maximum(np.abs(np.sin(np.angle(far - near))), 0.5), axis=1)
    excess = scenario.rack_excess * depth * rng.lognormal(0.0, scenario.rack_scatter, len(depth))
    return excess, rng.random(len(depth)) < (1.0 - scenario.rack_loss) ** crossed.sum(axis=1)


def _placed(mount: Mount) -> tuple[Array, Array]:
    return np.array(mount[:3]), euler2mat(*mount[3:])


def _yawed(yaw: Array, quaternion: Array) -> Array:
    """Rows of x y z w: the rotation `quaternion` (w x y z), and then each `yaw` about the vertical."""
    w, x, y, z = quaternion
    return np.outer(np.cos(yaw / 2), [x, y, z, w]) + np.outer(np.sin(yaw / 2), [-y, x, w, -z])
