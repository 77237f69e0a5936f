"""A run's summary in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from kbf_localization.records.estimate import LOST
from kbf_localization.report.findings import Told, of_run
from kbf_localization.report.tables import (
    BAG_COLUMNS,
    LANDMARK_COLUMNS,
    LEVELS,
    SENSOR_COLUMNS,
    Summary,
    bag_row,
    drops,
    landmark_rows,
    scores,
    sensor_rows,
    statuses,
)

COLOURS = ("cyan", "yellow", "red")
SHOWN = 7  # the columns that fit a terminal; the report has them all


def print_summary(summary: Summary) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(f"{summary['duration']:.1f} s; {summary['status'].replace('_', ' ')} at the end")
    if spent := [Text(text, "red" if status == LOST else "") for status, text in statuses(summary).items()]:
        console.print(Text("Time spent: ") + Text(", ").join(spent), soft_wrap=True)
    console.print()
    headline = Table.grid(Column(), Column(justify="right", style="bold"), Column(style="dim"), padding=(0, 2))
    for score in scores(summary):
        headline.add_row(*map(plain, score))
    console.print(headline)

    console.print(_table(SENSOR_COLUMNS[:SHOWN], sensor_rows(summary)))
    for line in drops(summary):
        console.print(plain(line), style="dim", soft_wrap=True)
    for finding in of_run(summary):
        console.print(finding_line(finding, finding.when), soft_wrap=True)


def finding_line(finding: Told, *remarks: str) -> Text:
    aside = f" [{', '.join(filter(None, remarks))}]" if any(remarks) else ""
    level = Text.assemble((f"{LEVELS[finding.level]}: ", COLOURS[finding.level]))
    return level + plain(f"{finding.sources}{aside}: {finding.message}")


def print_section(title: str, text: str) -> None:
    console = Console()
    console.rule(plain(title))
    for line in text.splitlines():
        console.print(plain(line), soft_wrap=True)


def print_comparison(summaries: dict[str, Summary | None]) -> None:
    Console().print(_table(BAG_COLUMNS, [(name, *bag_row(summary)) for name, summary in summaries.items()]))


def print_landmarks(summary: Summary) -> None:
    Console().print(_table(LANDMARK_COLUMNS, landmark_rows(summary)))


def _table(columns: tuple[str, ...], rows: list[tuple[str, ...]]) -> Table:
    first, *rest = columns
    figures = (Column(name, justify="right") for name in rest)
    table = Table(Column(first, overflow="fold"), *figures, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(plain, row[: len(columns)]))
    return table


def plain(text: str) -> Text:
    """A name from a bag must not steer the terminal."""
    return Text("".join(letter if letter.isprintable() else "?" for letter in text))
