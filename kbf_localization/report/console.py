"""A run's summary in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from kbf_localization.report.tables import LEVELS, SENSOR_COLUMNS, Summary, drops, scores, sensor_rows

COLOURS = ("cyan", "yellow", "red")
SHOWN = 7  # the columns that fit a terminal; the report has them all


def print_summary(summary: Summary) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(f"{summary['duration']:.1f} s; {summary['status'].replace('_', ' ')} at the end\n")
    headline = Table.grid(Column(), Column(justify="right", style="bold"), Column(style="dim"), padding=(0, 2))
    for score in scores(summary):
        headline.add_row(*map(plain, score))
    console.print(headline)

    first, *rest = SENSOR_COLUMNS[:SHOWN]
    sensors = Table(
        Column(first, overflow="fold"),
        *(Column(name, justify="right") for name in rest),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
    )
    for row in sensor_rows(summary):
        sensors.add_row(*map(plain, row[:SHOWN]))
    console.print(sensors)
    for line in drops(summary):
        console.print(plain(line), style="dim", soft_wrap=True)
    for finding in summary["findings"]:
        level = Text(f"{LEVELS[finding['level']]}: ", COLOURS[finding["level"]])
        console.print(level + plain(f"{finding['source']}: {finding['message']}"), soft_wrap=True)


def plain(text: str) -> Text:
    """A name from a bag must not steer the terminal."""
    return Text("".join(letter if letter.isprintable() else "?" for letter in text))
