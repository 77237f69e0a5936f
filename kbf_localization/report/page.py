"""`report.html`: one file that needs no network and runs no script."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from kbf_localization.report import cloud_plot, findings, path_plot, tables, time_plots
from kbf_localization.report.history import History
from kbf_localization.report.style import svg

HALF, FULL = 6.2, 12.9  # inches: the widths of the page's cards


def write_report(folder: Path, history: History, summary: tables.Summary, bag: Path) -> None:
    title = "/".join(bag.resolve().parts[-2:])
    (folder / "report.html").write_text(render(history, summary, title), encoding="utf-8", errors="replace")


def render(history: History, summary: tables.Summary, title: str) -> str:
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    return pages.get_template("page.html").render(
        title=title,
        summary=summary,
        scores=tables.scores(summary),
        statuses=tables.statuses(summary),
        findings=findings.of_run(summary),
        number=tables.number,
        levels=tables.LEVELS,
        sensor_columns=tables.SENSOR_COLUMNS,
        sensor_rows=tables.sensor_rows(summary),
        landmark_columns=tables.LANDMARK_COLUMNS,
        landmark_rows=tables.landmark_rows(summary),
        drops=tables.drops(summary),
        has_truth=len(history.truths()) > 0,
        plots=_plots(history),
    )


def _plots(history: History) -> dict[str, str]:
    """Those that the run has data for."""
    if not len(history.estimates()):
        return {}
    intervals = history.intervals()
    judged = sum(grown.residuals.any() for _, grown in intervals.values())
    plots = {
        "path": svg(path_plot.path, (HALF, 4.6), history),
        "errors": svg(time_plots.errors, (HALF, 4.6), history),
        "timeline": svg(time_plots.clock_model, (FULL, 1.3 + 0.7 * len(intervals)), history),
    }
    if history.spatial:
        plots["height"] = svg(time_plots.height, (FULL, 2.4), history)
    has_truth = len(history.truths()) > 0
    size = HALF if has_truth and judged else FULL, max(2.6, 0.5 + 0.9 * judged)
    if has_truth:
        plots["nees"] = svg(time_plots.nees, size, history)
    if history.clouds:
        plots["clouds"] = svg(cloud_plot.clouds, (FULL, 2.4), history)
    if judged:
        plots["nis"] = svg(time_plots.nis, size, history)
    return plots
