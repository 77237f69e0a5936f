"""The map: the path, its uncertainty and the landmarks."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from kbf_localization.core.consistency import ELLIPSE_95
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.report.findings import listed
from kbf_localization.report.history import History
from kbf_localization.report.style import AMBER, BLUE, INK, MUTED, PALE, label, legend

SHAPE = 1.45  # width over height
ELLIPSES = 60
NAMED_LANDMARKS = 40
NEAR = 0.03  # of the view's height: that of a label


def path(figure: Figure, history: History) -> None:
    axes = figure.subplots()
    estimates, truths = history.estimates(), history.truths()
    if len(truths):
        axes.plot(truths.x, truths.y, color=PALE, linewidth=3, solid_capstyle="round", label="truth")
    axes.plot(estimates.x, estimates.y, color=BLUE, label="estimate")
    axes.plot(estimates.x[0], estimates.y[0], "o", color=INK, markerfacecolor="white", zorder=4, label="start")
    _landmarks(axes, history.landmarks)
    (left, bottom), (right, top) = axes.dataLim.get_points()
    height = 1.14 * max(top - bottom, (right - left) / SHAPE, 1.0)
    _ellipses(axes, estimates[:: max(1, len(estimates) // ELLIPSES)], height)
    if len(history.landmarks) <= NAMED_LANDMARKS:
        _names(axes, history.landmarks, height)
    sides = np.array([-height, height]) / 2
    axes.set(xlim=(left + right) / 2 + SHAPE * sides, ylim=(bottom + top) / 2 + sides)
    axes.set(aspect="equal", xlabel="x, m", ylabel="y, m")
    legend(axes, columnspacing=1.2, handletextpad=0.5)


def _landmarks(axes: Axes, landmarks: Landmarks) -> None:
    if not landmarks:
        return
    x, y, _ = landmarks.positions.T
    few = len(landmarks) <= NAMED_LANDMARKS
    axes.plot(x, y, "^", color=AMBER, markersize=8 if few else 3, markeredgewidth=0, label="landmark")
    for stddev, *place in zip(landmarks.stddevs, x, y, strict=True):
        if stddev > 0.0:
            diameter = 2 * np.sqrt(ELLIPSE_95) * stddev
            axes.add_patch(Ellipse(tuple(place), diameter, diameter, facecolor=AMBER + "20", edgecolor=AMBER + "80"))


def _names(axes: Axes, landmarks: Landmarks, view: float) -> None:
    """Landmarks above one another, or too near to tell apart in this view, share a label."""
    labels: dict[tuple[float, float], list[str]] = {}
    for name, (x, y, _) in zip(landmarks.ids, landmarks.positions, strict=True):
        place = next((each for each in labels if math.dist(each, (x, y)) < NEAR * view), (x, y))
        labels.setdefault(place, []).append(label(name))
    for place, names in labels.items():
        text = axes.annotate(listed(names, 3), place, (6, 3), textcoords="offset points", color=MUTED, size=8)
        text.set_in_layout(False)


def _ellipses(axes: Axes, estimates: np.ndarray, view: float) -> None:
    """Magnified by a round factor where they would be too small to see, and unfilled where they would hide the path."""
    covariances = np.array([[[row.var_x, row.cov_x_y], [row.cov_x_y, row.var_y]] for row in estimates])
    variances, directions = np.linalg.eigh(covariances)
    diameters = 2 * np.sqrt(ELLIPSE_95 * variances.clip(min=0))
    factor = max(f for f in (1, 2, 5, 10, 20, 50) if f == 1 or f * np.median(diameters[:, 1]) < 0.07 * view)
    name = "95% ellipse" + (f" ×{factor}" if factor > 1 else "")
    for row, (short, long), (dx, dy) in zip(estimates, factor * diameters, directions[:, :, 0], strict=True):
        ellipse = Ellipse((row.x, row.y), short, long, angle=np.degrees(np.arctan2(dy, dx)), label=name)
        small = long < 0.25 * view
        ellipse.set(fill=small, facecolor=BLUE + "14", edgecolor=BLUE + ("70" if small else "30"), linewidth=0.6)
        axes.add_patch(ellipse)
        name = ""
