"""Writes diagnostics.md from the catalogue: `make docs`."""

from pathlib import Path

from kbf_localization.diagnostics.catalogue import LEVELS, entries, sections
from kbf_localization.io.files.atomic import write_file

INTRODUCTION = """\
<!-- Written by `make docs` from kbf_localization/diagnostics/catalogue.yaml. -->
# Diagnostics

A finding has a source (a sensor, `filter`, `landmarks`, `tf`, `clock` or `bag`), a level, a stable code and a message \
with the figures and the cure.
The same findings appear in a node's `/diagnostics` and log, in `summary.json` and the report, and in \
[`kbf check`](bags.md#checking-a-bag).
"""


def levels(code: str) -> str:
    found = {level for name, (level, _) in entries().items() if name.partition(".")[0] == code}
    return " or ".join(name for name, level in LEVELS.items() if level in found)


def page() -> str:
    lines = [INTRODUCTION]
    for section in sections():
        lines += [f"## {section['title']}\n", *([section["about"] + "\n"] if "about" in section else [])]
        if "codes" in section:
            lines += ["| Code | Level | Meaning | What to do |", "|---|---|---|---|"]
            for code, entry in section["codes"].items():
                lines.append(f"| `{code}` | {levels(code)} | {entry['meaning']} | {entry['cure']} |")
        else:
            lines += ["| Reason | Meaning | What to do if there are many |", "|---|---|---|"]
            for reason, entry in section["reasons"].items():
                lines.append(f"| `{reason}` | {entry['meaning']} | {entry['cure']} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    write_file(Path(__file__).with_name("diagnostics.md"), page())
