"""Builds under pip and colcon. Each module with a `.pxd` beside it is compiled by Cython."""

import os
import platform
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

NAME = "kbf_localization"
NODES = [
    "ekf_node",
    "ukf_node",
    "mcl_node",
    "tracker_node",
    "targets_node",
    "sim_node",
    "tf_relay",
    "gazebo_ranges",
    "gazebo_driver",
]
DEBUG = os.environ.get("KBF_DEBUG") == "1"
BUILD = "build/debug" if DEBUG else "build"
DIRECTIVES = {
    "language_level": 3,
    "annotation_typing": False,  # annotations are for mypy; C types are in the .pxd
    "infer_types": True,
    "boundscheck": DEBUG,
    "nonecheck": DEBUG,
    "wraparound": False,
    "cdivision": True,
    "cpow": True,
    "binding": False,
    "auto_pickle": False,
}
# No fused multiply-add, so that results are the same on every processor.
C_FLAGS = ["-fno-math-errno", "-fno-trapping-math", "-ffp-contract=off"]
# A function marked `Wide` is also compiled for AVX2, and glibc picks the version as it loads.
if (platform.machine(), platform.libc_ver()[0]) == ("x86_64", "glibc"):
    C_FLAGS.append('-DWIDE=__attribute__((target_clones("avx2","default")))')
else:
    C_FLAGS.append("-DWIDE=")
# The loops over matrices and particles, which gain from vector code. The rest builds twice as fast at -O1.
KERNELS = (
    "core/",
    "models/measurement/landmark_likelihood",
    "models/measurement/range_history",
    "models/motion/odometry_motion",
    "filters/_",
)


def optimisation(source):
    if DEBUG:  # Cython checks lists, tuples and bytes; the sanitizer checks C arrays
        return ["-O0", "-g", "-fsanitize=bounds", "-fno-sanitize-recover"]
    return ["-O3" if source.relative_to(NAME).as_posix().startswith(KERNELS) else "-O1", "-g0"]


def extension(source):
    name, flags = ".".join(source.with_suffix("").parts), optimisation(source)
    return Extension(
        name, [str(source)], extra_compile_args=C_FLAGS + flags, extra_link_args=flags, depends=["setup.py"]
    )


def compiled_modules():
    if os.environ.get("KBF_SKIP_COMPILING"):  # `make` compiles in a step of its own, which redoes only what changed
        return []
    extensions = [extension(path.with_suffix(".py")) for path in sorted(Path(NAME).rglob("*.pxd"))]
    return cythonize(extensions, build_dir=f"{BUILD}/cython", compiler_directives=DIRECTIVES, quiet=True)


def shared_files(*folders):
    return [(f"share/{NAME}/{folder}", [str(path) for path in sorted(Path(folder).glob("*.*"))]) for folder in folders]


setup(
    name=NAME,
    version="0.1.0",
    description="ROS 2 localization from IMU, wheel odometry and ranges to landmarks",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[NAME, f"{NAME}.*"]),
    package_data={"": ["*.pxd", "*.html", "*.yaml"]},
    ext_modules=compiled_modules(),
    options={"build": {"build_base": BUILD}, "build_ext": {"parallel": os.cpu_count()}},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        *shared_files("launch", "config", "worlds"),
    ],
    install_requires=[
        "beautifulsoup4>=4.10",
        "click",
        "defusedxml",
        "jinja2",
        "matplotlib",
        "mcap",
        "numpy>=1.26",
        "pyproj",
        "PyYAML",
        "rich",
        "rosbags>=0.11",
        "scikit-learn>=1.1",
        "scipy",
        "transforms3d",
    ],
    extras_require={"test": ["hypothesis", "pytest"]},  # how colcon knows to run pytest
    entry_points={
        "console_scripts": [
            f"kbf = {NAME}.cli:main",
            *(f"{node} = {NAME}.nodes.main:{node}" for node in NODES),
        ]
    },
)
