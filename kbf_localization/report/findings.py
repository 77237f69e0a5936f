"""Findings in words, for `kbf check`, the terminal and the page alike."""

from collections.abc import Iterable
from typing import Any, NamedTuple

Entry = dict[str, Any]  # a finding as in `summary.json`, with or without the times of its spell

MOST_PERIODS = 3


class Told(NamedTuple):
    level: int
    sources: str
    code: str
    when: str
    message: str


def of_run(summary: dict[str, Any]) -> list[Told]:
    """What stands at the end, and what was there, or worse, before."""
    spells = {(each["source"], each["code"]): each for each in summary.get("spells", ())}
    entries = [spells.get((each["source"], each["code"]), {}) | each for each in summary["findings"]]
    standing = {(each["source"], each["code"], each["level"]) for each in entries}
    return told([spell for key, spell in spells.items() if (*key, spell["level"]) not in standing] + entries)


def told(entries: Iterable[Entry]) -> list[Told]:
    """Worst first. A fault that many sensors share is told once."""
    alike: dict[tuple[int, str, str, str], list[Entry]] = {}
    for each in sorted(entries, key=lambda each: -each["level"]):
        general = each["message"].replace(f"`sensors.{each['source']}.", "`")
        alike.setdefault((each["level"], each["code"], _when(each), general), []).append(each)
    return [
        Told(
            level, listed([each["source"] for each in same], 3), code, when, general if same[1:] else same[0]["message"]
        )
        for (level, code, when, general), same in alike.items()
    ]


def listed(names: list[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def _when(entry: Entry) -> str:
    """Nothing for a finding that held throughout."""
    periods = entry.get("periods")
    if not periods or (entry["lasting"] and periods[-1][0] == 0.0):
        return ""
    spans = [f"{start:.0f}-{end:.0f} s" if round(start) < round(end) else f"{end:.0f} s" for start, end in periods]
    if entry["lasting"]:
        spans[-1] = f"{periods[-1][0]:.0f} s to the end"
    if len(spans) == 1:
        return spans[0]
    if len(spans) > MOST_PERIODS:
        spans[MOST_PERIODS - 1 : -1] = ["…"]
    return f"{len(periods)} times, {entry['seconds']:.0f} s in all: {', '.join(spans)}"
