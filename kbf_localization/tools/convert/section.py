"""One node's part of a robot_localization file. Keys are taken as they are read, so that the rest can be named."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

from kbf_localization.errors import InputError
from kbf_localization.io.files.text import located, nearest
from kbf_localization.io.parameters.ros_sections import dotted, matches, sections_of
from kbf_localization.io.parameters.values import members, scalar

INPUT = re.compile(r"(odom|pose|twist|imu)(\d+)")
SUBSTITUTION = re.compile(r"\$\([^)]*\)?|\$\{[^}]*\}?|\{\{.*?\}\}|<\w+>")
NAVSAT_KEYS = {"magnetic_declination_radians", "yaw_offset", "wait_for_datum", "use_odometry_yaw", "zero_altitude"}

# Why a key is not carried over, by a pattern for its name.
REASONS = {
    INPUT.pattern: "robot_localization does not read it either: inputs are numbered from 0, with no gap.",
    r".*_covariance": "Noise is learned while the filter runs; kbf tune finds it from a bag.",
    r".*_rejection_threshold": "One `gate` serves all sensors, and what it drops is counted in the diagnostics.",
    r".*_(queue_size|nodelay)": "Every topic has a queue of 1,000, and losses are reported.",
    r".*_pose_use_child_frame": "A sensor's frame is the one that its messages name, or its `frame`.",
    r"(ac|de)celeration_(limits|gains)": "A command is fused as a noisy velocity, so it needs no model of the drive.",
    r"sensor_timeout|predict_to_current_time": "Every output is predicted to the time at which it is sent.",
    r"smooth_lagged_data|permit_corrected_publication": "Late messages are always fused at their own stamps.",
    r"transform_timeout": "Mounts come from /tf_static or `mount`, and nothing waits for them.",
    r"print_diagnostics|debug|debug_out_file": "Diagnostics are always on; kbf replay shows the details of a bag.",
    r"reset_on_time_jump": "A clock that jumps is always handled.",
    r"alpha|kappa|beta": "The UKF sets its own sigma points.",
    r"gravitational_acceleration": "An accelerometer's learned bias takes up the local difference.",
    r"base_link_frame_output|tf_prefix": "Frames are used as they are named. Put the full names in the frame keys.",
    r"broadcast_(utm|cartesian)_transform.*|use_local_cartesian": "The map is a tangent plane, with no UTM frame.",
    r"publish_filtered_gps": "gps/filtered is published whenever it has a subscriber.",
    r"use_odometry_yaw|delay": "The heading comes from the compass that a filter fuses, or else from motion.",
    r"frequency": "Each fix is fused as it comes.",
    r"datum": "Without `wait_for_datum: true` it was not in use.",
    r"use_sim_time": "Give it at launch: use_sim_time:=true.",
    r"control_(config|timeout)|stamped_control": "`use_control` is off.",
}
READ_KEYS = (
    *("frequency", "two_d_mode", "map_frame", "odom_frame", "base_link_frame", "world_frame", "publish_tf"),
    *("publish_acceleration", "initial_state", "transform_time_offset", "use_control", "history_length"),
)


class Section:
    def __init__(self, name: str, values: dict[str, Any]) -> None:
        self.name = name
        self._left = {key: value for key, value in values.items() if value is not None}
        self.inputs = [key for key in self._left if self._is_input(key)]
        self.is_navsat = not self.inputs and ("navsat" in name or not NAVSAT_KEYS.isdisjoint(values))

    def _is_input(self, key: str) -> bool:
        """robot_localization counts each family up from 0, and stops at the first gap."""
        found = INPUT.fullmatch(key)
        return found is not None and all(f"{found[1]}{k}" in self._left for k in range(int(found[2])))

    def refuse_substitutions(self) -> None:
        """Only a launch file knows their values. Keys that are not carried over may keep them."""
        carried = (*self.inputs, *READ_KEYS, "datum")
        used = {key: str(value) for key, value in self._left.items() if key in carried or not _reason(key)}
        if found := [f"{key} has {match[0]}" for key, text in used.items() if (match := SUBSTITUTION.search(text))]:
            raise InputError(
                f"{self.name}: {', '.join(found)}. Only a launch file fills in such a substitution. "
                "Replace each with its value in a copy of the file, and convert that."
            )

    def take(self, key: str, wanted: type, default: Any = None) -> Any:
        with located(f"{self.name}: {key}"):
            return scalar(wanted, self._left.pop(key), {}) if key in self._left else default

    def take_list(self, key: str, wanted: type, lengths: Sequence[int]) -> list[Any]:
        with located(f"{self.name}: {key}"):
            given = members(self._left.pop(key), lengths) if key in self._left else []
            return [scalar(wanted, member, {}) for member in given]

    def take_axes(self, key: str, axes: Sequence[str]) -> list[str]:
        given = self._left.get(key)
        if isinstance(given, list) and len(given) != len(axes):
            cure = "Add `false` for those that are missing" if len(given) < len(axes) else "Remove the others"
            cause = f"takes {len(axes)} values, not {len(given)}: one each for {' '.join(axes)}"
            raise InputError(f"{self.name}: {key}: {cause}. {cure}.")
        return list(compress(axes, self.take_list(key, bool, [len(axes)])))

    def left_over(self) -> Iterator[tuple[str, str]]:
        """Each key that was not taken, and why."""
        for key in self._left:
            guess = nearest(key, READ_KEYS)
            unknown = f"Not known. Was {guess} meant?" if guess else "Not known, or of no input here."
            yield key, _reason(key) or unknown


def _reason(key: str) -> str | None:
    return next((reason for pattern, reason in REASONS.items() if re.fullmatch(pattern, key)), None)


def split(document: Any) -> list[Section]:
    """A section for each node, with what wildcards give it. A ROS 1 file has no sections, or bare ones."""
    found = list(sections_of(document, ""))
    if not found and isinstance(document, dict):
        nested = [(f"/{name}", dotted(member)) for name, member in document.items() if isinstance(member, dict)]
        found = [("/filter", dotted(document))] if any(map(INPUT.fullmatch, document)) else nested
    sections = []
    for name in dict(found):
        shared = [values for key, values in found if key != name and matches(key, name)]
        own = [values for key, values in found if key == name]
        if name != "/**" or len(found) == 1 or any(INPUT.fullmatch(key) for values in own for key in values):
            sections.append(Section(name.lstrip("/"), {k: v for values in shared + own for k, v in values.items()}))
    if not any(section.inputs for section in sections):
        raise InputError("has no input odom0, pose0, twist0 or imu0. Give the file that robot_localization reads.")
    return sections
