"""One look for every plot, and its way into the page."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure

from kbf_localization.records.estimate import DEAD_RECKONING, INITIALIZING, LOST, TRACKING, UNCERTAIN

INK, MUTED, RULE = "#1b2533", "#667385", "#e6eaf0"
PALE = "#c3cad5"
BLUE, GREEN, AMBER, BROWN, RED = "#2563eb", "#12a079", "#e8960c", "#92400e", "#dc3545"
FUSED, DROPPED = "#a9c1f7", "#7c3aed"  # apart from the statuses, whose legend they share
STATUS_COLOURS = {TRACKING: GREEN, DEAD_RECKONING: AMBER, UNCERTAIN: BROWN, LOST: RED, INITIALIZING: MUTED}

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a `$` in a sensor's name is a dollar sign
    "svg.fonttype": "none",
    "svg.hashsalt": "kbf",  # the same run gives the same file
    "font.size": 9,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "text.color": INK,
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "lines.linewidth": 1.0,
    "legend.frameon": False,
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in (("color", RULE), ("labelcolor", MUTED))},
}


def svg(draw: Callable[..., None], size: tuple[float, float], *data: Any) -> str:
    """The `<svg>` element of `draw(figure, *data)`, whatever the user's own Matplotlib settings are."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, with its own fonts
        figure = Figure(figsize=size, layout="constrained")
        draw(figure, *data)
        text = io.StringIO()
        # `savefig` would draw it twice, the first time only to lay it out.
        FigureCanvasSVG(figure).print_svg(text, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]


def legend(axes: Axes, **options: Any) -> None:
    """In one row above the axes."""
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=6, borderaxespad=0, handlelength=1.4, **options)


def label(name: str) -> str:
    """A user's name for something, short enough to leave room for the plot."""
    return name if len(name) <= 18 else name[:17] + "…"
