"""The plots against time: error, NEES, NIS and the sensor timeline."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import NullLocator

from kbf_localization.core.consistency import chi_square_band
from kbf_localization.report.history import AXES, History
from kbf_localization.report.style import BLUE, DROPPED, FUSED, GREEN, INK, PALE, STATUS_COLOURS, label, legend

BAND: dict[str, Any] = {"color": GREEN, "alpha": 0.16, "linewidth": 0}
LEVEL: dict[str, Any] = {"rotation": 0, "ha": "right", "va": "center"}  # a name may be longer than its row is high


def errors(figure: Figure, history: History) -> None:
    estimates, truths = history.estimates(), history.truths()
    names = AXES if history.spatial else ("x", "y", "yaw")
    rows = _rows(figure, len(names), history)
    for axes, name in zip(rows, names, strict=True):
        unit, scale = ("m", 1.0) if name in AXES[:3] else ("°", 180 / np.pi)
        bound, error = 3 * scale * np.sqrt(estimates[f"var_{name}"]), scale * truths[f"error_{name}"]
        axes.fill_between(estimates.t, -bound, bound, color=BLUE, alpha=0.14, linewidth=0, label="±3σ")
        if len(truths):
            axes.plot(truths.t, error, color=BLUE, label="error")
        # The wide bound of the first moments would flatten all the rest.
        reach = 1.2 * max(np.percentile(bound, 97), np.nanpercentile([0, *abs(error)], 99.5), 1e-6)
        axes.set(ylabel=f"{name.replace('_', ' ')}, {unit}", ylim=(-reach, reach))
    legend(rows[0])
    figure.align_ylabels()


def height(figure: Figure, history: History) -> None:
    estimates, truths = history.estimates(), history.truths()
    (axes,) = _rows(figure, 1, history)
    if len(truths):
        axes.plot(truths.t, truths.z, color=PALE, linewidth=3, label="truth")
    axes.plot(estimates.t, estimates.z, color=BLUE, label="estimate")
    axes.set(ylabel="z, m", ylim=axes.get_ylim())  # fixed before the band, which starts wide
    bound = 3 * np.sqrt(estimates.var_z)
    low, high = estimates.z - bound, estimates.z + bound
    axes.fill_between(estimates.t, low, high, color=BLUE, alpha=0.14, linewidth=0, label="±3σ")
    legend(axes)


def nees(figure: Figure, history: History) -> None:
    truths = history.truths()
    (axes,) = _rows(figure, 1, history)
    degrees = sum(np.isfinite(truths[f"error_{axis}"]).any() for axis in AXES)
    axes.axhspan(*chi_square_band(degrees), label="95% band of one sample", **BAND)
    _ratio(axes, truths.t, truths.nees, "NEES")
    means = np.nancumsum(truths.nees) / np.cumsum(np.isfinite(truths.nees)).clip(min=1)
    axes.plot(truths.t, means, color=INK, linewidth=1.4, label="mean so far")
    legend(axes)


def nis(figure: Figure, history: History) -> None:
    judged = {name: value for name, value in history.intervals().items() if value[1].residuals.any()}
    for axes, (name, (edges, grown)) in zip(_rows(figure, len(judged), history), judged.items(), strict=True):
        counts = np.where(grown.residuals > 0, grown.residuals, np.nan)
        bands = np.array([chi_square_band(count) if count > 0 else (np.nan, np.nan) for count in counts])
        steps = np.repeat(edges, 2)[1:-1]
        axes.fill_between(steps, *np.repeat(bands, 2, axis=0).T, **BAND)
        _ratio(axes, steps, np.repeat(grown.squares / counts, 2), label(name))
    figure.align_ylabels()


def clock_model(figure: Figure, history: History) -> None:
    intervals = history.intervals()
    status, *rows = _rows(figure, 1 + len(intervals), history)
    ends = [start for start, _ in history.statuses[1:]] + [history.now]
    spans = [(start, end - start) for (start, _), end in zip(history.statuses, ends, strict=True)]
    status.broken_barh(spans, (0.25, 0.5), color=[STATUS_COLOURS[name] for _, name in history.statuses], linewidth=0)
    status.set(ylim=(0, 1), yticks=[])
    status.set_ylabel("status", **LEVEL)
    for axes, (name, (edges, grown)) in zip(rows, intervals.items(), strict=True):
        if len(grown):
            axes.stairs((grown.fused + grown.dropped) / grown.t, edges, fill=True, color=DROPPED)
            axes.stairs(grown.fused / grown.t, edges, fill=True, color=FUSED)
        axes.set_ylabel(label(name), **LEVEL)
        axes.locator_params(axis="y", nbins=2)
    colours = {"fused": FUSED, "dropped": DROPPED} | {name: STATUS_COLOURS[name] for _, name in history.statuses}
    handles = [Patch(color=colour, label=name.replace("_", " ")) for name, colour in colours.items()]
    legend(status, handles=handles)
    figure.align_ylabels()


def _rows(figure: Figure, count: int, history: History) -> list[Axes]:
    rows = list(figure.subplots(count, sharex=True, squeeze=False)[:, 0])
    rows[-1].set(xlim=(0, history.now or 1), xlabel="time, s")
    return rows


def _ratio(axes: Axes, times: np.ndarray, ratios: np.ndarray, name: str) -> None:
    """A quantity that should be 1, on a log scale."""
    top = max(10.0, 1.5 * np.nanmax([0, *ratios]))
    axes.plot(times, ratios.clip(min=0.011), color=BLUE, linewidth=0.8)
    axes.set(yscale="log", ylim=(0.01, top))
    axes.set_ylabel(name, **LEVEL)
    axes.set_yticks([0.1, 1.0, 10.0 ** int(np.log10(top))])
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_locator(NullLocator())
