"""How fast `kbf replay --no-report` runs as a whole process, beside rosbags merely deserializing the same bag.

python -m benchmarks.replay_speed [--minutes 20]
"""

import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import click
from rosbags.highlevel import AnyReader

from kbf_localization.io.bag_writer import BAG, PARAMETERS, write_recording
from kbf_localization.simulation import SCENARIOS, simulate

REPEATS = 3


def deserialize_seconds(bag: Path) -> float:
    """CPU time to open, read and deserialize, without starting Python or importing rosbags."""
    start = time.process_time()
    with AnyReader([bag]) as reader:
        for connection, _, data in reader.messages():
            reader.deserialize(data, connection.msgtype)
    return time.process_time() - start


def replay_seconds(folder: Path, filter_name: str) -> float:
    """CPU time of the whole process."""
    command = [sys.executable, "-c", "from kbf_localization.cli import main; main()", "replay", folder / BAG]
    options = ["--params", folder / PARAMETERS, "--filter", filter_name, "--no-report", "--out", folder / "out"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*command, *options], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


@click.command(help=__doc__)
@click.option("--minutes", default=20.0, show_default=True, help="Length of the simulated drive.")
def main(minutes: float) -> None:
    # 100 IMU, 50 odometry and 20 range messages a second, and 50 rows.
    scenario = replace(SCENARIOS["hall"], duration=60 * minutes, dropouts=())
    recording = simulate(scenario, seed=0).with_settings(ground_truth=None)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_recording(replace(recording, truth=recording.truth[:0]), folder)
        baseline = min(deserialize_seconds(folder / BAG) for _ in range(REPEATS))
        print(f"{len(recording.measurements)} messages in {minutes:g} minutes; CPU time, best of {REPEATS}")
        print(f"rosbags, deserializing only  {baseline:6.2f} s")
        for filter_name in "ekf", "ukf":
            seconds = min(replay_seconds(folder, filter_name) for _ in range(REPEATS))
            speed = f"{scenario.duration / seconds:.0f}× real time, {seconds / baseline:.2f} of rosbags"
            print(f"kbf replay --filter {filter_name}      {seconds:6.2f} s  {speed}")


if __name__ == "__main__":
    main()
