"""Public logs as recordings, read from the folder that `KBF_DATA` names.

Each has default settings: topics, field mapping, mounts and landmarks, with zero (unknown) covariances in the
messages. The true start pose is given; `with_settings(initial_pose=None)` takes it away.
"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from kbf_localization.errors import InputError
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import ANGULAR, LINEAR
from kbf_localization.settings.schema import SensorSettings, Settings
from kbf_localization.simulation.recording import (
    Array,
    Recording,
    in_arrival_order,
    planar_truth,
    sighting_sensor,
    to_measurements,
)

AT_BASE = (0.0,) * 6


def plaza1() -> Recording:
    """A mower on a lawn, with four radio beacons. Djugash, Hamner and Roth, CMU, 2009."""
    log = loadmat(data_file("plaza/Plaza1.mat"))
    stamps, steps = log["DR"][:, 0], log["DR"][:, 1:]
    intervals = np.diff(stamps, prepend=log["GT"][0, 0])
    odometry = np.column_stack([stamps, steps / intervals[:, None]])
    return recording(odometry, log["TD"][:, [0, 2, 3]], log["TL"], log["GT"][:, :3], heading=log["DRp"][0, 3])


def labyrinth() -> Recording:
    """A small robot in a maze that blocks its four UWB anchors. Pfeifer, TU Chemnitz, CC BY-SA 4.0."""
    lines = [line.split() for line in data_file("labyrinth/Data_Indoor_UWB.txt").read_text().splitlines()]
    ranges, wheels, truth = (
        np.array([words[1:] for words in lines if words[:1] == [kind]], dtype=float)
        for kind in ("range2", "odom2diff", "gt2")
    )
    stamps, left, right, _, half_track = wheels[:, :5].T
    odometry = np.column_stack([stamps, (left + right) / 2, (right - left) / (2 * half_track)])
    anchors = np.unique(ranges[:, [5, 3, 4]], axis=0)
    return recording(odometry, ranges[:, [0, 5, 1]], anchors, truth, heading=_start_heading(odometry, truth))


def mrclam6(robot: int) -> Recording:
    """One of five robots whose cameras read barcodes. Leung, Halpern, Barfoot and Liu, UTIAS, 2009.

    Sightings of the other robots stay in, under ids that the map does not list.
    """
    odometry, sightings, truth, barcodes, landmarks = (
        np.loadtxt(data_file(f"mrclam6/{name}.dat"))
        for name in (
            *(f"Robot{robot}_{part}" for part in ("Odometry", "Measurement", "Groundtruth")),
            "Barcodes",
            "Landmark_Groundtruth",
        )
    )
    barcode_of = dict(barcodes)
    landmarks[:, 0] = [barcode_of[subject] for subject in landmarks[:, 0]]
    return recording(odometry, sightings, landmarks[:, :3], truth[truth[:, 0] >= odometry[0, 0]])


def woods() -> Recording:
    """Lost in the Woods: a laser scanner among 17 tubes. Barfoot's group, UTIAS."""
    log = loadmat(data_file("woods/dataset2.mat"), squeeze_me=True)
    odometry = np.column_stack([log["t"], log["v"], log["om"]])
    steps, tubes = np.nonzero(log["r"])
    sightings = np.column_stack([log["t"][steps], tubes, log["r"][steps, tubes], log["b"][steps, tubes]])
    landmarks = np.column_stack([np.arange(len(log["l"])), log["l"]])
    truth = np.column_stack([log[name] for name in ("t", "x_true", "y_true", "th_true")])[log["true_valid"] > 0]
    return recording(odometry, sightings, landmarks, truth, mount=(float(log["d"]), *AT_BASE[1:]))


LOGS: dict[str, Callable[[], Recording]] = {
    "plaza1": plaza1,
    "labyrinth": labyrinth,
    "mrclam6-1": partial(mrclam6, 1),
    "mrclam6-2": partial(mrclam6, 2),
    "woods": woods,
}


def data_file(name: str) -> Path:
    path = Path(os.environ.get("KBF_DATA", "data")) / name
    if not path.is_file():
        raise InputError(f"{path}: no such file. Set KBF_DATA to the folder that holds the public logs.")
    return path


def recording(
    odometry: Array,
    sightings: Array,
    landmarks: Array,
    truth: Array,
    heading: float | None = None,
    mount: tuple[float, ...] = AT_BASE,
) -> Recording:
    """From rows of t speed yaw-rate; t id range [bearing]; id x y; and t x y [yaw], with the start `heading` if not."""
    ranging = {"name": "ranges", "topic": "ranges", "mount": mount}
    settings = Settings(
        sensors=(
            SensorSettings(name="wheels", kind="odometry", topic="odom", mount=AT_BASE),
            sighting_sensor(**ranging) if sightings.shape[1] == 4 else SensorSettings(kind="range", **ranging),
        ),
        initial_pose=(*truth[0, 1:3].tolist(), float(truth[0, 3] if heading is None else heading)),
        ground_truth="ground_truth",
    )
    twists = np.zeros((len(odometry), 6))
    twists[:, [LINEAR, ANGULAR + 2]] = odometry[:, 1:]
    readings = sightings[:, 2:]
    measurements = in_arrival_order(
        to_measurements(0, odometry[:, 0], odometry[:, 0], twists, [0.0] * 6),
        to_measurements(
            1, sightings[:, 0], sightings[:, 0], readings, [0.0] * readings.shape[1], to_ids(sightings[:, 1])
        ),
    )
    positions = np.column_stack([landmarks[:, 1:], np.full(len(landmarks), np.nan)])
    return Recording(
        settings, Landmarks(to_ids(landmarks[:, 0]), positions), measurements, planar_truth(truth[:, 0], truth[:, 1:])
    )


def to_ids(numbers: Array) -> tuple[str, ...]:
    return tuple(str(int(number)) for number in numbers)


def _start_heading(odometry: Array, truth: Array) -> float:
    """The rotation that best lays the first half metre of dead reckoning on the truth."""
    stamps, speeds, rates = odometry.T
    intervals = np.diff(stamps, prepend=stamps[0])
    turns = rates * intervals
    path = np.cumsum(speeds * intervals * np.exp(1j * (np.cumsum(turns) - turns / 2)))
    true_path = np.interp(stamps, truth[:, 0], truth[:, 1] + 1j * truth[:, 2])
    early = np.cumsum(np.abs(speeds) * intervals) < 0.5
    return float(np.angle(np.vdot(path[early], true_path[early] - true_path[0])))
