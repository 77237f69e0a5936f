"""Turns a scenario and a seed into a recording.

The true calibration, as `Recording.calibration` names it:

    wheel speed    = speed_scale × true, along a direction `travel_angle` clockwise of the true one
    wheel yaw rate = yaw_rate_scale × true
    gyro           = true + gyro_bias
    range          = range_scale × true + range_bias + anchor_bias.<id>

In flight, each axis of the IMU's own frame has its `gyro_bias.<axis>` and `acceleration_bias.<axis>`.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import Measurement
from kbf_localization.settings.schema import SensorSettings, Settings
from kbf_localization.simulation import sensors
from kbf_localization.simulation.flight import Flight, plan_flight
from kbf_localization.simulation.recording import (
    Array,
    Recording,
    in_arrival_order,
    planar_truth,
    sighting_sensor,
    to_measurements,
)
from kbf_localization.simulation.scenarios import Scenario
from kbf_localization.simulation.tour import Tour, plan_tour

START = 1000.0  # the first stamp; a stamp of zero means "not set" in ROS


def simulate(scenario: Scenario, seed: int = 0) -> Recording:
    # Each part has its own random stream, so that changing one sensor leaves the rest of the run as it was.
    parts = ("hall", "errors", "tour", "start", "odometry", "imu", "range")
    rngs = dict(zip(parts, np.random.default_rng(seed).spawn(len(parts)), strict=True))
    landmarks = _landmarks(scenario, rngs["hall"])
    errors = _calibration(scenario, landmarks, rngs["errors"])

    stamps = np.arange(int(scenario.duration * scenario.truth_rate) + 1) / scenario.truth_rate
    tour: Tour | Flight
    if scenario.drive == "flying":
        tour = plan_flight(scenario, rngs["tour"])
        truth = np.column_stack([START + stamps, tour.poses(stamps)])
        motion, true_start = "spatial", truth[0, 1:]
    else:
        tour = plan_tour(scenario, errors["travel_angle"], rngs["tour"])
        truth = planar_truth(START + stamps, tour.at(stamps, tour.poses))
        motion, true_start = "planar", truth[0, [1, 2, 6]]
    start = rngs["start"].normal(true_start, scenario.initial_pose_stddev)
    settings = Settings(
        motion=motion,
        sensors=_sensors(scenario),
        ground_truth="ground_truth",
        initial_pose=tuple(start.tolist()) if scenario.initial_pose else None,
        initial_pose_stddev=scenario.initial_pose_stddev,
    )
    if scenario.particles:
        settings = replace(settings, filter="particle", particles=scenario.particles)
    streams = [
        _stream(scenario, index, sensor, tour, landmarks, errors, rngs[sensor.kind])
        for index, sensor in enumerate(settings.sensors)
    ]
    return Recording(settings, landmarks, in_arrival_order(*streams), truth, errors)


def _landmarks(scenario: Scenario, rng: np.random.Generator) -> Landmarks:
    if not scenario.range_rate:
        return Landmarks()
    if isinstance(scenario.anchors, int):
        width, depth = scenario.hall
        corners = np.cumsum([0.0, width, depth, width, depth])
        along = (np.arange(scenario.anchors) + rng.uniform(0.2, 0.8, scenario.anchors)) * corners[-1] / scenario.anchors
        heights = np.full(len(along), np.nan)
        if scenario.anchor_heights:
            heights = rng.uniform(*scenario.anchor_heights, len(along))
        x, y = np.interp(along, corners, [0, width, width, 0, 0]), np.interp(along, corners, [0, 0, depth, depth, 0])
        positions = np.column_stack([x, y, heights]).round(3)
    else:
        positions = np.array([(*anchor, np.nan)[:3] for anchor in scenario.anchors])
    return Landmarks(tuple(f"A{number + 1}" for number in range(len(positions))), positions)


def _calibration(scenario: Scenario, landmarks: Landmarks, rng: np.random.Generator) -> dict[str, float]:
    names = ["speed_scale", "yaw_rate_scale", "range_scale", "travel_angle", "gyro_bias"]
    if scenario.drive == "flying":
        names = ["range_scale", *(f"{part}_bias.{axis}" for part in ("gyro", "acceleration") for axis in "xyz")]
    names += ["range_bias", *(f"anchor_bias.{name}" for name in landmarks.ids)]
    return {name: rng.normal(float(name.endswith("_scale")), getattr(scenario, name.split(".")[0])) for name in names}


def _sensors(scenario: Scenario) -> tuple[SensorSettings, ...]:
    def common(kind: str) -> dict[str, Any]:
        delay = getattr(scenario, f"{kind}_delay") if scenario.delays_given else 0.0
        return {"mount": getattr(scenario, f"{kind}_mount"), "delay": delay}

    ranging: dict[str, Any] = {"name": "uwb", "topic": "ranges", **common("range")}
    if not scenario.ids:
        ranging["id"] = "none"
    if scenario.bearings and scenario.covariances:  # a field mapping has no place for a variance
        ranging |= {"stddev": scenario.range_noise or None, "bearing_stddev": scenario.bearing_noise or None}
    every = (
        SensorSettings(name="wheels", kind="odometry", topic="odom", **common("odometry")),
        SensorSettings(name="imu", kind="imu", topic="imu", **common("imu")),
        sighting_sensor(**ranging) if scenario.bearings else SensorSettings(kind="range", **ranging),
    )
    return tuple(sensor for sensor in every if getattr(scenario, f"{sensor.kind}_rate"))


def _stream(
    scenario: Scenario,
    index: int,
    sensor: SensorSettings,
    tour: Tour | Flight,
    landmarks: Landmarks,
    errors: dict[str, float],
    rng: np.random.Generator,
) -> list[Measurement]:
    """One sensor's messages: when it reads, what it reads, and which of them arrive when."""
    rate, delay, latency = (getattr(scenario, f"{sensor.kind}_{name}") for name in ("rate", "delay", "latency"))
    ticks = np.arange(1, max(2, int(scenario.duration * rate)))
    times = (ticks + rng.uniform(-scenario.jitter, scenario.jitter, len(ticks))) / rate
    if sensor.traits.sees_landmarks and scenario.scans:
        ticks = ticks[: max(1, len(ticks) // len(landmarks)) * len(landmarks)]
        times = np.ceil(ticks / len(landmarks)) * len(landmarks) / rate
    stamps = START + times + delay
    # One topic keeps its order, however the latency varies.
    received = np.maximum.accumulate(stamps + latency * rng.uniform(0.5, 1.5, len(times)))
    arrives = rng.random(len(times)) >= scenario.loss
    for name, begin, end in scenario.dropouts:
        if name == sensor.name:
            arrives &= (times < begin) | (times >= end)

    seen = None
    if sensor.traits.sees_landmarks:
        anchors = (ticks - 1) % len(landmarks)
        places = landmarks.positions[anchors]
        if isinstance(tour, Flight):
            lines = tour.sight_lines(scenario, times, places)
        else:
            lines = sensors.sight_lines(scenario, tour, times, places)
        biases = errors["range_bias"] + _anchor_biases(landmarks, errors)[anchors]
        biases += sensors.blocked_excess(scenario, times, anchors, rng)
        if scenario.racks and isinstance(tour, Tour):
            excess, heard = sensors.through_racks(scenario, tour.at(times, tour.poses), places, rng)
            biases, arrives = biases + excess, arrives & heard
        values, variances = sensors.read_ranges(scenario, lines, biases, errors, rng)
        arrives &= np.linalg.norm(lines, axis=1) <= scenario.reach
        seen = [landmarks.ids[anchor] for anchor in anchors[arrives]] if scenario.ids else None
    elif isinstance(tour, Flight):
        values, variances = tour.read_imu(scenario, times, errors, rng)
    else:
        read = sensors.read_imu if sensor.traits.inertial else sensors.read_odometry
        values, variances = read(scenario, tour, times, errors, rng)
    stated = (variances * scenario.covariances).tolist()
    return to_measurements(index, stamps[arrives], received[arrives], values[arrives], stated, seen)


def _anchor_biases(landmarks: Landmarks, errors: dict[str, float]) -> Array:
    return np.array([errors[f"anchor_bias.{name}"] for name in landmarks.ids])
