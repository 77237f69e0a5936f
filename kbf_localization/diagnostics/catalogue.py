"""Makes diagnostics from `catalogue.yaml`, which has the code, level, text and cure of each."""

from functools import cache
from pathlib import Path
from typing import Any

import yaml

from kbf_localization.records.diagnostics import ERROR, OK, WARNING, Diagnostic

LEVELS = {"ok": OK, "warning": WARNING, "error": ERROR}


def diagnose(name: str, source: str, /, **values: object) -> Diagnostic:
    """The diagnostic that `name`, a code or "code.case", stands for, with `values` filled into its message."""
    level, message = entries()[name]
    return Diagnostic(level, source, name.partition(".")[0], message.format(source=source, **values))


def lead(seconds: float) -> str:
    """How one clock stands to another, as a value for a message."""
    days = f" ({abs(seconds) / 86400:.1f} days)" if abs(seconds) > 80000 else ""
    return f"{abs(seconds):.1f} s{days} {'ahead of' if seconds > 0 else 'behind'}"


def sections() -> list[dict[str, Any]]:
    return yaml.load(Path(__file__).with_suffix(".yaml").read_bytes(), yaml.CSafeLoader)


@cache
def entries() -> dict[str, tuple[int, str]]:
    """The level and message of each name."""
    found = {}
    for code, entry in (each for section in sections() for each in section.get("codes", {}).items()):
        if message := entry.get("message", ""):
            found[code] = LEVELS[entry["level"]], message
        for name, case in entry.get("cases", {}).items():
            case = {"message": case} if isinstance(case, str) else case
            level = LEVELS[case.get("level", entry["level"])]
            found[f"{code}.{name}"] = level, f"{message} {case.get('message', '')}".strip()
    return found
