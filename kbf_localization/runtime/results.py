"""The files that a replay leaves."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from kbf_localization.io.files.rows import RowWriter
from kbf_localization.records.diagnostics import OK
from kbf_localization.records.estimate import Estimate
from kbf_localization.runtime.replay import Replay
from kbf_localization.settings.schema import Settings

BUFFER = 1 << 18  # bytes; the default would take a system call every few dozen rows


@contextmanager
def row_files(folder: Path, spatial: bool = False) -> Iterator[Callable[[Estimate], None]]:
    """A function that adds an estimate to `estimate.csv` and `trajectory.tum`."""
    with (folder / "estimate.csv").open("wb", BUFFER) as csv, (folder / "trajectory.tum").open("wb", BUFFER) as tum:
        yield RowWriter(csv, tum, spatial).write


def summarize(run: Replay, settings: Settings) -> dict[str, Any]:
    """What `summary.json` holds: plain values, with None for any that is not finite."""
    summary = {
        "filter": settings.filter,
        "duration": run.duration,
        "messages": run.messages,
        "rows": run.rows,
        "truth": run.truth,
        **asdict(run.diagnostics),
        "statuses": run.statuses,
        "spells": [spell.entry() for spell in run.spells.values() if spell.finding.level > OK],
    }
    return json.loads(json.dumps(summary), parse_constant=lambda _: None)


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    (folder / "summary.json").write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
