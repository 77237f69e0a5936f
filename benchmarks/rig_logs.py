"""Public logs that are kept as NumPy arrays, as recordings with default settings and no start pose."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import logs, spatial_logs
from kbf_localization.simulation.recording import Recording


def rig(name: str, motion: str) -> Recording:
    """A UWB tag, and on some an IMU. From i-ASL, Hanyang University's ADIP lab, and STAR-loc (Dümbgen et al., 2023)."""
    log = np.load(logs.data_file(f"rigs/{name}.npz"))
    imu = log["imu"][:, [0, 0, 4, 5, 6, 1, 2, 3]] if len(log["imu"]) else None
    tag_mount, imu_mount = (*log["tags"][0, 1:].tolist(), 0.0, 0.0, 0.0), (0.0, 0.0, 0.0, *log["imu_angles"].tolist())
    ranges = log["ranges"][:, [0, 0, 2, 3]]
    return spatial_logs.recording(ranges, log["anchors"], log["truth"], tag_mount, imu, imu_mount).with_settings(
        motion=motion
    )


def mrclam7(robot: int) -> Recording:
    """Another session of the robots whose cameras read barcodes. Leung, Halpern, Barfoot and Liu, UTIAS, 2009."""
    log = np.load(logs.data_file(f"mrclam7/robot{robot}.npz"))
    recording = logs.recording(log["odometry"], log["sightings"], log["landmarks"], log["truth"], heading=0.0)
    return replace(recording, settings=replace(recording.settings, initial_pose=None))


LOGS: dict[str, Callable[[], Recording]] = {
    **{name: partial(rig, name, "spatial") for name in ("iasl2", "starloc-3d", "starloc-2d")},
    **{name: partial(rig, name, "planar") for name in ("hanyang-A2", "hanyang-B4")},
    **{f"mrclam7-{robot}": partial(mrclam7, robot) for robot in (4, 5)},
}
