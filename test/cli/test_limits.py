"""Each limit that docs/limits.md states for a parameter is the one that is enforced, and memory is bounded."""

import re
import resource
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from kbf_localization.cli import COMMANDS
from kbf_localization.errors import InputError
from kbf_localization.io.bag_writer import BAG, PARAMETERS, write_recording
from kbf_localization.io.parameters.load import parse_settings
from kbf_localization.simulation import Scenario, simulate

PAGE = (Path(__file__).parents[2] / "docs/limits.md").read_text()
SENSORS = {"sensors": {"wheels": {"kind": "odometry", "topic": "odom"}}}
SHORT, LONG = 60, 300  # s
KBF = "from kbf_localization.cli import main; main()"
PEAK = "import atexit, sys; atexit.register(lambda: sys.stderr.write(open('/proc/self/status').read())); "
UNTRIMMED = """import resource, sys
from kbf_localization.estimator.estimator import Estimator
from kbf_localization.simulation import Scenario, simulate
drive = simulate(Scenario(duration=120.0)).with_settings(filter=sys.argv[1])
engine, moves = Estimator(drive.settings, drive.landmarks), drive.measurements
for each in moves[:1000]:
    engine.fuse(each)
size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + (8 << 20), resource.RLIM_INFINITY))
try:
    for each in moves[1000:]:
        engine.fuse(each)
except MemoryError:
    print("raised")
"""


@pytest.mark.parametrize("name", ["particles", "max_particles", "rewind_window", "rate"])
def test_the_stated_limit_is_taken_and_more_is_refused(name):
    limit = int(re.search(rf"`{name}`[^|]*\| ([\d,]+)", PAGE)[1].replace(",", ""))
    assert getattr(parse_settings(SENSORS | {name: limit}), name) == limit
    with pytest.raises(InputError, match=f"{name}.*out of range"):
        parse_settings(SENSORS | {name: limit + 1})


@pytest.fixture(scope="module")
def drives(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drives")
    for seconds in SHORT, LONG:
        write_recording(simulate(Scenario(duration=seconds)), folder / str(seconds))
    (folder / "points.csv").write_text("x,y\n" + "".join(f"{k % 2 * 9 + k / 99},{k % 7 / 9}\n" for k in range(40)))
    return folder


def on(folder):
    return folder / BAG, "--params", folder / PARAMETERS


def python(code, *arguments, megabytes=None, kind=resource.RLIMIT_AS):
    capped = megabytes and partial(resource.setrlimit, kind, (megabytes << 20,) * 2)
    command = [sys.executable, "-I", "-c", code, *map(str, arguments)]
    return subprocess.run(command, preexec_fn=capped, capture_output=True, text=True, timeout=100)


@pytest.mark.parametrize("command", ["tune", "replay --smooth --no-report"])
def test_an_hour_of_bag_takes_under_200_megabytes(drives, command, tmp_path):
    short, long = (
        python(PEAK + KBF, *command.split(), *on(drives / str(seconds)), "--out", tmp_path / str(seconds))
        for seconds in (SHORT, LONG)
    )
    assert short.returncode == long.returncode == 0
    kilobytes = [int(re.search(r"VmHWM:\s*(\d+)", each.stderr)[1]) for each in (short, long)]
    assert (kilobytes[1] - kilobytes[0]) / 1024 * 3600 / (LONG - SHORT) < 200


@pytest.mark.parametrize(
    ("command", "megabytes", "kind"),
    [
        *((command, 60, resource.RLIMIT_AS) for command in COMMANDS),
        ("tune", 60, resource.RLIMIT_DATA),
        ("survey", 180, resource.RLIMIT_AS),
        ("survey", 330, resource.RLIMIT_AS),
        ("targets", 330, resource.RLIMIT_AS),
    ],
)
def test_too_low_a_cap_gives_a_message(drives, command, megabytes, kind, tmp_path):
    inputs = [drives / "points.csv"] if command == "targets" else on(drives / str(SHORT))
    result = python(KBF, command, *inputs, "--out", tmp_path / "out.csv", megabytes=megabytes, kind=kind)
    assert result.returncode == 1 or (result.returncode == 0 and megabytes > 300)  # libraries differ in size
    assert "Traceback" not in result.stderr
    assert ("memory" in result.stderr) == (result.returncode == 1) == (not list(tmp_path.iterdir()))


def test_a_cap_that_is_enough_changes_nothing(drives, tmp_path):
    for name, megabytes in ("free", None), ("capped", 1000):
        assert not python(KBF, "tune", *on(drives / str(SHORT)), "--out", tmp_path / name, megabytes=megabytes).stderr
    assert (tmp_path / "capped").read_text() == (tmp_path / "free").read_text()
    assert python(KBF, "tune", megabytes=1000).returncode == 2


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ("os.abort()", "out of memory under a cap of 1000 MB (Aborted)"),
        ("os.kill(os.getpid(), signal.SIGSEGV)", "(Segmentation fault)"),
        ("(os.kill(os.getppid(), signal.SIGINT), time.sleep(60))", "Aborted!"),
    ],
)
def test_under_a_cap_a_signal_becomes_a_message(ending, said):
    code = f"import os, signal, time\nfrom kbf_localization.cli.capped import *\nrun_capped(lambda: {ending}, cap())"
    result = python(code, megabytes=1000)
    assert result.returncode == 1 and said in result.stderr


@pytest.mark.parametrize("filter", ["ekf", "ukf", "particle"])
def test_an_engine_that_runs_out_of_memory_raises(filter):
    result = python(UNTRIMMED, filter)
    assert (result.returncode, result.stdout) == (0, "raised\n")
