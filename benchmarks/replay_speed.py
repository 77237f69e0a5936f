"""`kbf replay --no-report` as a whole process, beside rosbags merely deserializing the same bag. CPU time."""

import tempfile
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import Reader, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from benchmarks.timing import KBF, best_seconds, print_header, print_row, process
from kbf_localization.io.bag_writer import BAG, PARAMETERS, write_recording
from kbf_localization.simulation import SCENARIOS, simulate

STORAGES = {"MCAP": StoragePlugin.MCAP, "db3": StoragePlugin.SQLITE3}
IMAGE = bytes(640 * 480)  # never decoded
IMAGE_PERIOD = 100_000_000  # ns
CAMERA_MINUTES = 2.0


def write_drive(folder: Path, minutes: float) -> None:
    """100 IMU, 50 odometry and 20 range messages a second, and 50 rows."""
    scenario = replace(SCENARIOS["hall"], duration=60 * minutes, dropouts=())
    recording = simulate(scenario, seed=0).with_settings(ground_truth=None)
    write_recording(replace(recording, truth=recording.truth[:0]), folder)


def copy_bag(source: Path, target: Path, storage: str, camera: bool = False) -> Path:
    store = get_typestore(Stores.ROS2_JAZZY)
    with Reader(source) as reader, Writer(target, version=8, storage_plugin=STORAGES[storage]) as writer:
        add = partial(writer.add_connection, typestore=store)
        copies = {each.id: add(each.topic, each.msgtype) for each in reader.connections}
        images, due = add("/camera", "sensor_msgs/msg/Image"), reader.start_time
        for connection, time, data in reader.messages():
            if camera and time >= due:
                writer.write(images, time, IMAGE)
                due += IMAGE_PERIOD
            writer.write(copies[connection.id], time, data)
    return target


def deserialize(bag: Path) -> None:
    """Starting Python and importing rosbags are not counted against it."""
    with AnyReader([bag]) as reader:
        for connection, _, data in reader.messages():
            reader.deserialize(data, connection.msgtype)


def skip_camera(bag: Path) -> None:
    with Reader(bag) as reader:
        deque(reader.messages([each for each in reader.connections if each.topic != "/camera"]), maxlen=0)


def replay(folder: Path, bag: Path, *options: str) -> Callable[[], object]:
    return process(
        *KBF, "replay", bag, "--params", folder / PARAMETERS, "--no-report", "--out", folder / "out", *options
    )


def compare(folder: Path, minutes: float, repeats: int) -> None:
    write_drive(folder, minutes)
    for storage in STORAGES:
        bag = copy_bag(folder / BAG, folder / storage, storage)
        runs = (replay(folder, bag, "--filter", name) for name in ("ekf", "ukf"))
        baseline, ekf, ukf = best_seconds(partial(deserialize, bag), *runs, repeats=repeats)
        print_row(f"{minutes:g} min, {storage}", baseline, ekf, ekf / baseline, ukf, ukf / baseline)


def compare_camera(folder: Path, repeats: int) -> None:
    write_drive(folder, CAMERA_MINUTES)
    for storage in STORAGES:
        bags = [copy_bag(folder / BAG, folder / f"{storage}-{camera}", storage, camera) for camera in (False, True)]
        calls = *(replay(folder, bag) for bag in bags), *(partial(skip_camera, bag) for bag in bags)
        plain, filmed, read, skipped = best_seconds(*calls, repeats=repeats)
        print_row(f"{CAMERA_MINUTES:g} min, {storage}", plain, filmed - plain, skipped - read)


@click.command(help=__doc__)
@click.option("--minutes", multiple=True, default=(20.0,), show_default=True, help="Length of a simulated drive.")
@click.option("--repeats", default=3, show_default=True, help="The best of so many is shown.")
def main(minutes: tuple[float, ...], repeats: int) -> None:
    print_header("Bag", "rosbags, s", "EKF, s", "Ratio", "UKF, s", "Ratio")
    for length in minutes:
        with tempfile.TemporaryDirectory() as folder:
            compare(Path(folder), length, repeats)
    print()
    print_header("Bag", "Replay, s", "A camera adds, s", "Skipping it in rosbags, s")
    with tempfile.TemporaryDirectory() as folder:
        compare_camera(Path(folder), repeats)


if __name__ == "__main__":
    main()
