"""Builds a folder of `msg/*.msg` or `srv/*.srv` files into this Python's environment, as a ROS package of its name.

`make setup` does so for every folder here.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

MANIFEST = """<package format="3">
  <name>{name}</name>
  <version>0.0.0</version>
  <description>Interfaces for tests</description>
  <maintainer email="maintainers@example.org">kbf_localization maintainers</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
"""


def generate(folder, work):
    files = sorted([*folder.glob("msg/*.msg"), *folder.glob("srv/*.srv")])
    used = {package for file in files for package in re.findall(r"^(\w+)/", file.read_text(), re.MULTILINE)}
    source, build = shutil.copytree(folder, work / "source"), work / "build"
    shutil.copy(Path(__file__).with_name("CMakeLists.txt"), source)
    (source / "package.xml").write_text(MANIFEST.format(name=folder.name))

    environment = dict(os.environ, PATH=f"{sys.prefix}/bin:{os.environ['PATH']}")
    environment.setdefault("AMENT_PREFIX_PATH", sys.prefix)
    options = {
        "NAME": folder.name,
        "FILES": ";".join(str(file.relative_to(folder)) for file in files),
        "DEPENDENCIES": ";".join(sorted(used - {folder.name})),
        "CMAKE_PREFIX_PATH": environment["AMENT_PREFIX_PATH"].replace(":", ";"),
        "CMAKE_INSTALL_PREFIX": sys.prefix,
        "Python3_EXECUTABLE": sys.executable,
        "BUILD_TESTING": "OFF",
    }
    for command in (
        ["cmake", "-S", source, "-B", build, *(f"-D{name}={value}" for name, value in options.items())],
        ["cmake", "--build", build, "--parallel", str(os.cpu_count()), "--target", "install"],
    ):
        result = subprocess.run(command, env=environment, text=True, capture_output=True)
        if result.returncode:
            sys.exit(result.stdout + result.stderr)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        generate(Path(sys.argv[1]).resolve(), Path(work))
