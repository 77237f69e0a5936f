"""Public logs in three dimensions as recordings, with default settings and no start pose. Their truth has no angles."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from scipy.optimize import least_squares

from benchmarks.logs import AT_BASE, data_file, to_ids
from kbf_localization.core.arrays import Array
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.settings.schema import SensorSettings, Settings
from kbf_localization.simulation.recording import Recording, in_arrival_order, positions_at, to_measurements

IASL_ANCHORS = np.array([(x, y, z) for z in (0.0, 2.2) for x, y in ((0, 0), (0, 8), (8.86, 8), (8.86, 0))])
HANYANG_TAG_HEIGHT = 1.0
HANYANG_ESTIMATES = ("LS", "ESKF")


def isas() -> Recording:
    """Walk1: a handheld rig among five UWB anchors. Li, Cao and Hanebeck, KIT, 2023.

    The base is the IMU. The truth is that of a tracker on the same rig, in a frame of its own. It is
    nearer the IMU than the tag, and no offset is applied for it.
    """
    imu, flares, lists, tracker = _read(
        "isas/ISAS-Walk1.bag", "/waveshare_sense_hat_b", "/rtls_flares", "/anchor_list", "/vive/transform/tracker_1_ref"
    )
    ranges = [(_stamp(flare), t, each.id, each.range) for t, flare in flares for each in flare.ranges if each.ra]
    anchors = [(each.id, *_xyz(each.position)) for each in lists[0][1].anchor]
    truth = [(_stamp(each), *_xyz(each.transform.translation)) for _, each in tracker]
    return recording(
        np.array(ranges), np.array(anchors), np.array(truth), (0.1, -0.025, 0.0, 0.0, 0.0, 0.0), _imu_rows(imu)
    )


def iasl() -> Recording:
    """A drone among eight UWB anchors, from i-ASL's uwb_imu_dataset. The truth keeps its own origin."""
    imu, frames = _read("iasl/0612_hw1.bag", "/imu/data", "/nlink_linktrack_tagframe0")
    times, scans = np.array([t for t, _ in frames]), np.array([frame.dis_arr for _, frame in frames], dtype=float)
    ranges = np.array([(t, t, *each) for t, scan in zip(times, scans, strict=True) for each in enumerate(scan)])
    truth = np.loadtxt(data_file("iasl/gt.csv"), skiprows=1, usecols=range(4))
    truth = truth[truth[:, 1:].any(axis=1)]
    truth[:, 0] += times[0] + truth_clock(times - times[0], scans, IASL_ANCHORS, truth)
    anchors = np.column_stack([np.arange(len(IASL_ANCHORS)), IASL_ANCHORS])
    return recording(ranges, anchors, truth, AT_BASE, _imu_rows(imu), imu_mount=(0.0, 0.0, 0.0, np.pi, 0.0, 0.0))


def truth_clock(times: Array, scans: Array, anchors: Array, truth: Array) -> float:
    """What to add to the truth's stamps so that it explains the raw ranges best. No estimator has a say in it."""

    def residuals(unknowns: Array) -> Array:
        clock, origin, biases = unknowns[0], unknowns[1:4], unknowns[4:]
        places = positions_at(times - clock, truth) + origin
        return (np.linalg.norm(places[:, None] - anchors, axis=2) + biases - scans).ravel()

    guess = np.concatenate([[0.0], anchors.mean(axis=0) - truth[:, 1:].mean(axis=0), np.zeros(len(anchors))])
    return float(least_squares(residuals, guess, loss="soft_l1", f_scale=0.1, diff_step=1e-6).x[0])


def hanyang(run: str, motion: str) -> Recording:
    """Ranges alone, up to 50 m from four anchors that stand close together. ADIP lab, Hanyang University, Apache-2.0.

    The truth is the tag's, and ends with the first of the ranges and the authors' estimates to end. The planar base
    is on the ground under the tag; the spatial one is the tag.
    """
    rows = np.concatenate([_hanyang_table(run, f"A{number}") for number in (3, 5, 9, 12)])
    ranges = np.column_stack([rows[:, 1] * 1e-9, rows[:, [0, 2, 6]]])
    truth = _hanyang_table(run, "trajectory")[:, :4] + [0.0, 0.0, 0.0, HANYANG_TAG_HEIGHT]
    end = min(each[:, 0].max() for each in (ranges, *hanyang_estimates(run).values()))
    mount = (0.0, 0.0, HANYANG_TAG_HEIGHT, 0.0, 0.0, 0.0) if motion == "planar" else AT_BASE
    log = recording(ranges, np.unique(rows[:, 2:6], axis=0), truth[truth[:, 0] <= end], mount)
    return log.with_settings(motion=motion)


def hanyang_estimates(run: str) -> dict[str, Array]:
    """The authors' own, as rows of t x y z."""
    return {name: _hanyang_table(run, name) for name in HANYANG_ESTIMATES}


LOGS: dict[str, Callable[[], Recording]] = {
    "isas": isas,
    "iasl": iasl,
    **{
        f"hanyang-{run}-{motion}": partial(hanyang, run, motion)
        for run in ("A1", "B3")
        for motion in ("planar", "spatial")
    },
}


def recording(
    ranges: Array,
    anchors: Array,
    truth: Array,
    tag_mount: tuple[float, ...],
    imu: Array | None = None,
    imu_mount: tuple[float, ...] = AT_BASE,
) -> Recording:
    """From rows of stamp arrival id range; id x y z; t x y z; and stamp arrival accelerations rates."""
    sensors = [SensorSettings(name="uwb", kind="range", topic="ranges", mount=tag_mount)]
    streams = [to_measurements(0, ranges[:, 0], ranges[:, 1], ranges[:, 3:], [0.0], to_ids(ranges[:, 2]))]
    if imu is not None:
        sensors.append(SensorSettings(name="imu", kind="imu", topic="imu", mount=imu_mount))
        streams.append(to_measurements(1, imu[:, 0], imu[:, 1], imu[:, 2:], [0.0] * 6))
    return Recording(
        Settings(sensors=tuple(sensors), motion="spatial"),
        Landmarks(to_ids(anchors[:, 0]), anchors[:, 1:].copy()),
        in_arrival_order(*streams),
        np.column_stack([truth, np.full((len(truth), 3), np.nan)]),
    )


def _read(bag: str, *topics: str) -> list[list[tuple[float, Any]]]:
    """For each topic, the arrival times and the messages."""
    found: dict[str, list[tuple[float, Any]]] = {topic: [] for topic in topics}
    with AnyReader([data_file(bag)]) as reader:
        for connection, arrival, raw in reader.messages([each for each in reader.connections if each.topic in found]):
            found[connection.topic].append((arrival * 1e-9, reader.deserialize(raw, connection.msgtype)))
    return list(found.values())


def _hanyang_table(run: str, name: str) -> Array:
    table = np.loadtxt(data_file(f"hanyang/LOS_{run}/{name}.csv"), delimiter=",", skiprows=1)
    table[:, 0] *= 1e-9
    return table


def _imu_rows(messages: list[tuple[float, Any]]) -> Array:
    return np.array([(_stamp(m), t, *_xyz(m.linear_acceleration), *_xyz(m.angular_velocity)) for t, m in messages])


def _stamp(message: Any) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec * 1e-9


def _xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z
