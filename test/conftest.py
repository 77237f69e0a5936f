import platform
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


@pytest.fixture
def probe(tmp_path):
    from ros_probe import Probe

    with Probe(tmp_path) as probe:
        yield probe
