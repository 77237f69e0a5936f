"""When each finding was raised and when it was not, from a look now and then. Times are from the first message."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

from kbf_localization.records.diagnostics import Diagnostic

START_UP = 2.0  # s; mounts and clocks are still settling


@dataclass
class DiagnosticInterval:
    """A finding at its worst. A period runs from the first look that saw it to the first that did not."""

    finding: Diagnostic
    periods: list[list[float]] = field(default_factory=list)
    lasting: bool = True

    def entry(self) -> dict[str, Any]:
        """As in `summary.json`."""
        seconds = round(sum(end - start for start, end in self.periods), 3)
        return asdict(self.finding) | {"seconds": seconds, "periods": self.periods, "lasting": self.lasting}


class DiagnosticIntervals(dict[tuple[str, str], DiagnosticInterval]):
    """By source and code."""

    def __init__(self) -> None:
        super().__init__()
        self._raised: set[tuple[str, str]] | None = None  # at the last look

    def note(self, findings: Iterable[Diagnostic]) -> None:
        """Findings of the run as a whole, which have no time."""
        for finding in findings:
            spell = self.setdefault((finding.source, finding.code), DiagnosticInterval(finding))
            if finding.level >= spell.finding.level:
                spell.finding = finding

    def look(self, findings: list[Diagnostic], at: float) -> None:
        """All that are raised at this time. Those of the first look are taken to have been so from the start."""
        if not findings and self._raised == set():  # as nearly always
            return
        self.note(findings)
        at, before = round(at, 3), self._raised or set()
        raised = {(finding.source, finding.code) for finding in findings}
        for key in raised | before:
            spell = self[key]
            if key not in before:
                spell.periods.append([0.0 if self._raised is None else at, at])
            spell.periods[-1][1], spell.lasting = at, key in raised
        self._raised = raised
