"""The particles as they converge."""

import numpy as np
from matplotlib.figure import Figure

from kbf_localization.report.history import CLOUD_GAPS, History
from kbf_localization.report.style import AMBER, BLUE, INK, RED


def clouds(figure: Figure, history: History) -> None:
    """A panel for each snapshot. All have one scale, unless that would shrink a cloud to a dot."""
    truths = history.truths()
    panels = figure.subplots(1, len(CLOUD_GAPS))
    for axes in panels[len(history.clouds) :]:
        axes.set_axis_off()
    side = 0.0
    for axes, (time, particles) in zip(panels, history.clouds, strict=False):
        shown = particles[:, :2]
        axes.plot(*shown.T, ".", color=BLUE, markersize=2.5, markeredgewidth=0, alpha=0.6)
        axes.plot(*history.landmarks.positions[:, :2].T, "^", color=AMBER, markeredgewidth=0)
        if len(truths):
            true = [np.interp(time, truths.t, column) for column in (truths.x, truths.y)]
            axes.plot(*true, "+", color=RED, markersize=9)
            shown = np.vstack([shown, true])
        low, high = shown.min(axis=0), shown.max(axis=0)
        needed = 1.2 * max(*(high - low), 0.1)
        side = side if needed <= side <= 8 * needed else needed
        xlim, ylim = (low + high)[:, None] / 2 + [-side / 2, side / 2]
        axes.set(xlim=xlim, ylim=ylim, aspect="equal")
        axes.locator_params(nbins=3)
        axes.set_title(f"{time:.1f} s", color=INK, size=9)
