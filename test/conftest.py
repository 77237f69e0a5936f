import os
import platform
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

# Under `colcon test` the compiled package is the installed one, and the checkout must not hide it.
ROOT = Path(__file__).resolve().parents[1]
sys.path[:] = [*(entry for entry in sys.path if Path(entry).resolve() != ROOT), str(ROOT)]

from benchmarks.ros import keep_traffic_local  # noqa: E402

keep_traffic_local()
pytest.register_assert_rewrite("drives", "ros_checks", "ros_probe")
HAS_WHEELS = (platform.system(), platform.machine()) == ("Linux", "x86_64") and sys.version_info < (3, 14)


class WithoutRos(pytest.Module):
    def collect(self):
        pytest.skip("needs ROS 2, which is not sourced and has no wheels for this platform")


def pytest_pycollect_makemodule(module_path, parent):
    """Where `make setup` can install ROS, its absence is a failure."""
    if module_path.name.startswith("test_node") and not HAS_WHEELS and not find_spec("rclpy"):
        return WithoutRos.from_parent(parent, path=module_path)
    return None


@pytest.fixture(scope="session")
def barometer_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("barometer")
    source = shutil.copytree(ROOT / "examples/barometer", folder / "source")  # pip builds in place
    options = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check", "--quiet"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, "--target", folder / "site", source], check=True)
    return str(folder / "site")


@pytest.fixture
def barometer(barometer_site, monkeypatch):
    """The example package, installed for this process and for those that it starts."""
    monkeypatch.syspath_prepend(barometer_site)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(filter(None, [barometer_site, os.environ.get("PYTHONPATH")])))


@pytest.fixture
def probe(tmp_path):
    from ros_probe import Probe

    with Probe(tmp_path) as probe:
        yield probe
