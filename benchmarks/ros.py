"""Starting nodes for benchmarks and tests."""

import os
import shutil
import sys


def keep_traffic_local():
    """Call before ROS starts. Child processes inherit it."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    worker = os.environ.get("PYTEST_XDIST_WORKER")  # "gw0", "gw1", ...: no two of one run share a domain
    number = os.getppid() + int(worker[2:]) if worker else os.getpid()
    os.environ["ROS_DOMAIN_ID"] = str(20 + number % 80)
    os.environ.pop("ROS_STATIC_PEERS", None)


def executable(name):
    """Where pip or colcon put one of the package's programs."""
    prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    folders = [f"{sys.prefix}/bin", *(f"{prefix}/lib/kbf_localization" for prefix in prefixes if prefix)]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if found is None:
        raise FileNotFoundError(f"{name} is in none of {folders}. Run `make setup` or `colcon build`.")
    return found
