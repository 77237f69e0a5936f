"""CPU time of each `kbf` command as a whole process, on a small and a large input, beside a baseline process.

For a command that reads or writes a bag, the baseline deserializes that bag with rosbags. For one that reads a table,
it loads the table with NumPy. For the others it is an empty Python.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import yaml

from benchmarks.scenes import crowd
from benchmarks.timing import KBF, best_seconds, print_header, print_row, process
from kbf_localization.cli import COMMANDS
from kbf_localization.io.bag_writer import BAG, PARAMETERS, write_recording
from kbf_localization.simulation import Scenario, simulate

Command = tuple[object, ...]
Case = tuple[str, str, Command, Command]  # the command's name as shown, its input, its arguments, and the baseline

EMPTY = (sys.executable, "-c", "pass")
LOAD_TABLE = (sys.executable, "-c", "import sys, numpy; numpy.loadtxt(sys.argv[1], delimiter=',', skiprows=1)")
DESERIALIZE = (
    sys.executable,
    "-c",
    "import pathlib, sys, rosbags.highlevel\n"
    "with rosbags.highlevel.AnyReader([pathlib.Path(sys.argv[1])]) as bag:\n"
    "    for topic, _, data in bag.messages(): bag.deserialize(data, topic.msgtype)",
)
SIZES = {"small": 1, "large": 10}


def on_a_bag(folder: Path, scale: int) -> Iterator[Case]:
    write_recording(simulate(Scenario(duration=60.0 * scale), seed=scale), folder)
    bag, size = folder / BAG, f"{scale} min"
    given, baseline = (bag, "--params", folder / PARAMETERS), (*DESERIALIZE, bag)
    yield "check", size, given, baseline
    for options in "", " --no-report", " --no-report --smooth":
        yield f"replay{options}", size, (*given, "--out", folder / "replay"), baseline
    yield "survey", size, (*given, "--out", folder / "survey"), baseline
    yield "tune", size, (*given, "--out", folder / "tuned.yaml"), baseline


def simulating(folder: Path, scale: int) -> Iterator[Case]:
    scenario = "plaza100" if scale == 1 else "hall"
    yield "simulate", scenario, (scenario, "--out", folder / "made"), (*DESERIALIZE, folder / "made" / BAG)
    if scale > 1:
        yield "demo", "hall", ("--out", folder / "demo"), (*DESERIALIZE, folder / "demo" / "hall" / BAG)


def on_a_file(folder: Path, scale: int) -> Iterator[Case]:
    source = {"two_d_mode": True}
    for number in range(scale):
        source |= {f"odom{number}": f"odom{number}", f"odom{number}_config": [axis in (6, 11) for axis in range(15)]}
    (folder / "ekf.yaml").write_text(yaml.safe_dump({"ekf_filter_node": {"ros__parameters": source}}))
    yield "convert", f"{scale} sensor(s)", (folder / "ekf.yaml",), EMPTY

    boxes = folder / "boxes.txt"
    frames = enumerate(crowd(10 * scale), start=1)
    rows = [(frame, -1, x, y, right - x, low - y, score) for frame, seen in frames for x, y, right, low, score in seen]
    np.savetxt(boxes, rows, fmt="%g", delimiter=",")
    yield "track", f"{len(rows):,} boxes", (boxes, "--out", folder / "tracks.txt"), (*LOAD_TABLE, boxes)

    points, random = folder / "points.csv", np.random.default_rng(scale)
    seen = random.normal(random.uniform(0, 100, (5, 2)), 0.5, (100 * scale, 5, 2)).reshape(-1, 2)
    np.savetxt(points, seen, delimiter=",", header="x,y", comments="")
    yield "targets", f"{len(seen):,} points", (points, "--out", folder / "targets.csv"), (*LOAD_TABLE, points)


def cases(folder: Path, sizes: tuple[str, ...]) -> Iterator[Case]:
    yield "--help", "", (), EMPTY
    for size in sizes:
        for make in on_a_bag, simulating, on_a_file:
            yield from make(folder / size, SIZES[size])


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(["help", *COMMANDS]))
@click.option("--size", "sizes", multiple=True, default=list(SIZES), type=click.Choice(list(SIZES)), help="Only this.")
@click.option("--repeats", default=2, show_default=True, help="The best of so many is shown.")
def main(names: tuple[str, ...], sizes: tuple[str, ...], repeats: int) -> None:
    print_header("Command", "Input", "CPU, s", "Baseline, s", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        for name, size, arguments, baseline in cases(Path(folder), sizes):
            if name.split()[0].lstrip("-") in (names or ("help", *COMMANDS)):
                runs = process(*KBF, *name.split(), *arguments), process(*baseline)
                ours, theirs = best_seconds(*runs, repeats=repeats)
                print_row(f"`kbf {name}`", size, ours, theirs, ours / theirs)


if __name__ == "__main__":
    main()
