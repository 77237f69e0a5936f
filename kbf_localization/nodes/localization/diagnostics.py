"""`/diagnostics`, and a log line for each new finding."""

from collections.abc import Iterator, Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.qos import QoSProfile

from kbf_localization.diagnostics.ground_truth import GroundTruthEvaluator
from kbf_localization.nodes.common.cdr_writer import Status, pack_diagnostics
from kbf_localization.nodes.common.outlets import Outlets
from kbf_localization.nodes.localization.outputs import Output
from kbf_localization.records.diagnostics import ERROR, OK, WARNING, Diagnostic, Diagnostics, Term
from kbf_localization.records.estimate import LOST, TRACKING


class DiagnosticsPublisher:
    """One status for the filter, one for each sensor, and one for each further source of findings."""

    def __init__(self, node: Node, outlets: Outlets, tied_to_map: bool) -> None:
        self._node, self._tied_to_map = node, tied_to_map
        self._channel = Output(outlets.open, "/diagnostics", DiagnosticArray(), QoSProfile(depth=10))
        self._name, self._full_name = node.get_name(), node.get_fully_qualified_name()
        self._logged: set[tuple[str, ...]] = set()

    def publish(self, stamp: float, diagnostics: Diagnostics, truth: GroundTruthEvaluator | None) -> None:
        self._log(diagnostics.findings)
        if not self._channel.listeners():
            return
        sections: dict[str, dict[str, Any]] = {finding.source: {} for finding in diagnostics.findings}
        sections |= {sensor.name: dict(vars(sensor)) for sensor in diagnostics.sensors}
        sections["filter"] = {"status": diagnostics.status, "datum": diagnostics.datum} | (
            truth.summary() if truth else {}
        )
        statuses = [self._status(*section, diagnostics) for section in sorted(sections.items())]
        self._channel.send(pack_diagnostics(self._channel.message, stamp, statuses))

    def _status(self, source: str, values: dict[str, Any], diagnostics: Diagnostics) -> Status:
        findings = [finding for finding in diagnostics.findings if finding.source == source]
        level, words = max((finding.level for finding in findings), default=OK), [each.message for each in findings]
        if source == "filter":
            words.insert(0, f"{diagnostics.status}.")
            if self._tied_to_map and diagnostics.status != TRACKING:
                level = max(level, ERROR if diagnostics.status == LOST else WARNING)
        values["findings"] = [finding.code for finding in findings] or None
        return level, f"{self._name}: {source}", " ".join(words) or "OK", self._full_name, list(_pairs(values))

    def _log(self, findings: list[Diagnostic]) -> None:
        logger = self._node.get_logger()
        # Most messages carry figures that change, so they count as new only when their code is.
        current = {(each.source, each.code, each.message if each.source == "tf" else ""): each for each in findings}
        for key, finding in current.items():
            if key in self._logged:
                continue
            text = f"{finding.source}: {finding.message}"
            if finding.level == OK:  # rclpy binds a severity to each line that logs
                logger.info(text)
            elif finding.level == WARNING:
                logger.warning(text)
            else:
                logger.error(text)
        self._logged = set(current)


def _pairs(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, (dict, Term)):
            yield from _pairs(value if isinstance(value, dict) else vars(value), f"{prefix}{key}.")
        elif value is not None:
            yield f"{prefix}{key}", _text(value)


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return " ".join(map(_text, value)) if isinstance(value, (list, tuple)) else str(value)
