"""Each command replaces only its own unedited output, and otherwise keeps the old file and says where."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from kbf_localization.cli import main
from kbf_localization.io.bag_writer import write_recording
from kbf_localization.simulation import Scenario, simulate

DRIVE = "in/bag --params in/params.yaml"
ROWS = "estimate.csv trajectory.tum summary.json params.yaml"
COMMANDS = {  # the command, what makes it give another result, and its files in out/
    "replay": (f"replay {DRIVE} --no-report --out out", "--filter ukf", ROWS),
    "mapping": ("replay in/bag --params in/mapping.yaml --no-report --out out", "--filter ukf", "landmarks.csv"),
    "survey": (f"survey {DRIVE} --out out", "--params in/mapping.yaml", f"{ROWS} landmarks.csv report.html"),
    "tune": (f"tune {DRIVE} --out out/tuned.yaml", "--reference imu", "tuned.yaml"),
    "check": ("check in/bag --params in/params.yaml --write out/a.yaml", "--params in/mapping.yaml", "a.yaml"),
    "convert": ("convert in/theirs.yaml --out out/a.yaml", "--node local", "a.yaml"),
    "targets": ("targets in/seen.csv --out out/a.csv --landmarks out/b.csv", "--ignore-labels", "a.csv b.csv"),
    "track": ("track in/boxes.txt --out out/tracks.txt", "--rate 5", "tracks.txt"),
}
# Stands in for a command that is half way through its work.
HALF_WAY = """
import sys
from kbf_localization.cli import main, replay
replay.write_summary = lambda *_, finish=replay.write_summary: (print(flush=True), input(), finish(*_))
main(sys.argv[1:])
"""


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    scenario = Scenario(duration=30.0, imu_rate=20.0, odometry_rate=10.0, truth_rate=2.0, bearings=True)
    write_recording(simulate(scenario).with_settings(rate=5.0), folder)
    mapping = (folder / "params.yaml").read_text().replace("landmarks: landmarks.csv", "map_landmarks: true")
    (folder / "mapping.yaml").write_text(mapping)
    (folder / "seen.csv").write_text("x,y,label\n" + "".join(f"{k % 5 / 9},{k % 7 / 9},red\n" for k in range(35)))
    (folder / "boxes.txt").write_text("".join(f"{k},-1,{k * k / 4},20,30,60,0.9\n" for k in range(1, 9)))
    wheels = {"two_d_mode": True, "odom0": "odom", "odom0_config": [axis in (6, 7, 11) for axis in range(15)]}
    nodes = {"local": wheels, "global": wheels | {"world_frame": "map", "frequency": 7.0}}
    (folder / "theirs.yaml").write_text(yaml.safe_dump({name: {"ros__parameters": nodes[name]} for name in nodes}))
    return folder


@pytest.fixture(autouse=True)
def out(inputs, tmp_path, monkeypatch):
    shutil.copytree(inputs, tmp_path / "in")
    monkeypatch.chdir(tmp_path)
    return Path("out")


def kbf(line, status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def kept(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.bak")}


def contents(folder, names):
    return {name: (folder / name).read_bytes() for name in names.split()}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_users_files_and_edits_are_kept_and_unedited_results_are_not(out, command):
    line, change, names = COMMANDS[command]
    out.mkdir()
    for name in names.split():
        (out / name).write_text(f"my {name}")
    expected = {f"{name}.1.bak": data for name, data in contents(out, names).items()}
    told = kbf(line)
    first = contents(out, names)

    assert "earlier" not in kbf(f"{line} {change}")
    assert contents(out, names) != first

    for name, data in contents(out, names).items():
        expected[f"{name}.2.bak"] = data[:-2] + b"#\n"  # of the same size, and under any heading
        (out / name).write_bytes(expected[f"{name}.2.bak"])
    told += kbf(line)
    assert kept(out) == expected
    assert all(str(out / name) in told for name in expected)
    assert contents(out, names) == first


@pytest.mark.parametrize(("command", "folder"), [("survey", "surveyed"), ("tune", "hall")])
def test_the_results_of_an_earlier_release_are_kept(out, command, folder):
    shutil.copytree(Path(__file__).parents[1] / "released/0.1.0" / folder, out)
    before = {path.name: path.read_bytes() for path in out.iterdir() if path.name in COMMANDS[command][2].split()}
    kbf(COMMANDS[command][0])
    assert kept(out) == {f"{name}.1.bak": data for name, data in before.items()} != {}


def test_a_replay_keeps_a_surveys_results(out):
    kbf(COMMANDS["survey"][0])
    surveyed = contents(out, f"{ROWS} landmarks.csv")
    kbf(COMMANDS["mapping"][0])
    assert kept(out) == {f"{name}.1.bak": data for name, data in surveyed.items()}


def test_a_replay_from_its_own_edited_parameters_leaves_them_in_place(out):
    again = "replay in/bag --params out/params.yaml --no-report --out out"
    kbf(COMMANDS["replay"][0])
    kbf(f"{again} --filter ukf")
    edited = (out / "params.yaml").read_text().replace("rate: 5.0", "rate: 2.0  # enough")
    assert "ukf" in edited and "enough" in edited
    (out / "params.yaml").write_text(edited)
    kbf(again)
    assert "another --out" in kbf(f"{again} --filter ekf", status=1)
    assert ((out / "params.yaml").read_text(), kept(out)) == (edited, {})


@pytest.mark.parametrize(
    "line",
    [
        f"survey {DRIVE} --out in",
        f"tune {DRIVE} --out in/landmarks.csv",
        "tune in/bag/bag.mcap --params in/params.yaml --out in/bag/bag.mcap",
        "check --params in/params.yaml --write in/landmarks.csv",
        "convert in/theirs.yaml --out in/theirs.yaml",
        "targets in/seen.csv --out a.csv --landmarks in/seen.csv",
        "track in/boxes.txt --out in/../in/boxes.txt",
    ],
)
def test_an_input_stays_where_it_is(line):
    before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
    assert "is an input" in kbf(line, status=1)
    assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == before


def test_a_killed_commands_folder_is_removed_and_a_running_ones_is_not(out):
    def start(folder):
        command = [sys.executable, "-c", HALF_WAY, *f"replay {DRIVE} --no-report --out {folder}".split()]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert process.stdout.readline() == b"\n"
        return process

    with start("slow") as running:
        in_use = list(Path().glob(".kbf-*"))
        with start(out) as killed:
            killed.kill()
        assert len(list(Path().glob(".kbf-*"))) == 2
        out.mkdir()  # so that the next command works a level below the killed one
        kbf(COMMANDS["replay"][0])
        assert list(Path().rglob(".kbf-*")) == in_use
        running.communicate(b"\n")
    assert contents(Path("slow"), ROWS) == contents(out, ROWS)
    assert not list(Path().rglob(".kbf-*"))
