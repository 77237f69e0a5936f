"""The detections, and the targets among them."""

import numpy as np
from matplotlib.figure import Figure

from kbf_localization.mapping.targets import Fit
from kbf_localization.report.style import INK, label, svg

CIRCLE = np.array([np.cos(turn := np.linspace(0.0, 2.0 * np.pi, 65)), np.sin(turn)])
MAX_NAMES = 50


def target_plot(fit: Fit) -> str:
    return svg(_draw, (7.0, 7.0), fit)


def _draw(figure: Figure, fit: Fit) -> None:
    axes = figure.subplots()
    for points in fit.points.values():
        axes.plot(*points.T, ".", markersize=3, alpha=0.5, rasterized=len(points) > 2000)
    for number, target in enumerate(fit.targets):
        x, y, _ = target.position
        outline = 3.0 * np.linalg.cholesky(target.covariance) @ CIRCLE + [[x], [y]]
        axes.plot(*outline, "-", x, y, "+", color=INK)
        if number < MAX_NAMES:
            axes.text(x, outline[1].max(), label(target.id), ha="center", va="bottom")
    axes.set(xlabel="x (m)", ylabel="y (m)", title=f"{len(fit.targets)} target(s), with 3σ of their detections")
    axes.set_aspect("equal", adjustable="datalim")
