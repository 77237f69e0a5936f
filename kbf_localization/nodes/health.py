"""`/diagnostics`, and a log line for each new finding."""

from collections.abc import Iterator, Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.time import Time

from kbf_localization.fusion.diagnostics import ERROR, OK, WARNING, Diagnostics, Finding, Term
from kbf_localization.fusion.estimate import LOST, TRACKING
from kbf_localization.fusion.truth import TruthMonitor


class Health:
    """One status for the filter, one for each sensor, and one for each further source of findings."""

    def __init__(self, node: Node, tied_to_map: bool) -> None:
        self._node, self._tied_to_map = node, tied_to_map
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._logged: set[tuple[str, ...]] = set()

    def publish(self, stamp: float, diagnostics: Diagnostics, truth: TruthMonitor | None) -> None:
        self._log(diagnostics.findings)
        if not self._publisher.get_subscription_count():
            return
        sections: dict[str, dict[str, Any]] = {finding.source: {} for finding in diagnostics.findings}
        sections |= {sensor.name: dict(vars(sensor)) for sensor in diagnostics.sensors}
        sections["filter"] = {"status": diagnostics.status, "datum": diagnostics.datum} | (
            truth.summary() if truth else {}
        )
        message = DiagnosticArray(status=[self._status(*section, diagnostics) for section in sorted(sections.items())])
        message.header.stamp = Time(seconds=max(stamp, 0.0)).to_msg()
        self._publisher.publish(message)

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)

    def _status(self, source: str, values: dict[str, Any], diagnostics: Diagnostics) -> DiagnosticStatus:
        findings = [finding for finding in diagnostics.findings if finding.source == source]
        level, words = max((finding.level for finding in findings), default=OK), [each.message for each in findings]
        if source == "filter":
            words.insert(0, f"{diagnostics.status}.")
            if self._tied_to_map and diagnostics.status != TRACKING:
                level = max(level, ERROR if diagnostics.status == LOST else WARNING)
        values["findings"] = [finding.code for finding in findings] or None
        return DiagnosticStatus(
            level=bytes([level]),
            name=f"{self._node.get_name()}: {source}",
            message=" ".join(words) or "OK",
            hardware_id=self._node.get_fully_qualified_name(),
            values=[KeyValue(key=key, value=value) for key, value in _pairs(values)],
        )

    def _log(self, findings: list[Finding]) -> None:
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
        if isinstance(value, dict | Term):
            yield from _pairs(value if isinstance(value, dict) else vars(value), f"{prefix}{key}.")
        elif value is not None:
            members = value if isinstance(value, list | tuple) else [value]
            yield (
                f"{prefix}{key}",
                " ".join(f"{each:.6g}" if isinstance(each, float) else str(each) for each in members),
            )
