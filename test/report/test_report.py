from dataclasses import asdict
from html.parser import HTMLParser

import numpy as np
import pytest
from test_ground_truth import estimate_at, truth_at

from kbf_localization.diagnostics.ground_truth import GroundTruthEvaluator
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.diagnostics import WARNING, Diagnostic, Diagnostics, SensorDiagnostics, Term
from kbf_localization.report.console import print_summary
from kbf_localization.report.history import History
from kbf_localization.report.page import render

MARKUP = "<i>$\\x$[/b]&锚"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.ids, self.links, self.texts = set(), set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.ids |= {value for name, value in attributes if name == "id"}
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.texts.append((self.lasttag, data))


def run(ticks, truth=True, name="uwb", heading=0.0):
    """A circle, 10 cm off the truth, with one sensor that drops every fifth reading."""
    history, monitor = History(Landmarks((name,), np.zeros((1, 3)))), GroundTruthEvaluator() if truth else None
    sensor = SensorDiagnostics(name, "range", "ranges", calibration={name: Term(1.02, 0.01, True)})
    diagnostics = Diagnostics("tracking", [sensor], [Diagnostic(WARNING, name, "code", f"about {name}")])
    for tick in range(ticks):
        x, y = np.cos(tick / 100), np.sin(tick / 100)
        estimate = estimate_at(tick / 50, (x + 0.1, y, 0.0))
        if truth:
            monitor.add_truth(truth_at(estimate.stamp, (x, y, heading)))
            monitor.add_estimate(estimate)
        history.add(estimate, monitor)
        if tick % 50 == 0:
            sensor.received, sensor.dropped, sensor.nis = tick, {name: tick // 5}, 1.1
            sensor.fused = sensor.residuals = tick - tick // 5
            history.add_sensors([sensor])
    times = {"duration": ticks / 50, "statuses": {"tracking": ticks / 50} if ticks else {}, "spells": []}
    return history, {**asdict(diagnostics), **times, "truth": monitor.summary() if truth else None}


def test_the_page_is_self_contained_and_users_text_stays_text():
    page = Page(render(*run(300, name=MARKUP), MARKUP))
    assert {"path", "errors", "nees", "nis", "timeline", "sensors", "calibration", "findings"} <= page.ids
    assert all(link.startswith("#") for link in page.links)
    assert not page.tags & {"i", "script", "link", "img"}
    assert {tag for tag, text in page.texts if text == MARKUP} == {"h1", "b", "td", "th", "text"}
    assert ("b", "0.100 m") in page.texts


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("arguments", "plots"),
    [
        ({"ticks": 300, "truth": False}, {"path", "nis"}),
        ({"ticks": 20, "heading": np.nan}, {"path", "nees"}),
        ({"ticks": 1}, {"path"}),
        ({"ticks": 0}, set()),
    ],
)
def test_the_page_shows_what_there_is(arguments, plots):
    page = Page(render(*run(**arguments), "bag"))
    assert page.ids & {"path", "nees", "nis"} == plots
    assert not any("nan" in text.split() or "None" in text for _, text in page.texts)


def test_a_long_history_is_bounded_and_its_counts_add_up():
    history, summary = run(15001, truth=False)
    assert len(history.estimates()) < 4096
    edges, grown = history.intervals()["uwb"]
    assert len(edges) < 260
    assert grown.fused.sum() == summary["sensors"][0]["fused"]
    assert grown.squares / grown.residuals == pytest.approx(1.1)


def test_time_carries_on_when_the_clock_jumps_back():
    history = History(Landmarks())
    for stamp in 100, 101, 102, 100, 101:
        history.add(estimate_at(stamp, (0, 0, 0)), None)
    assert list(history.estimates().t) == [0, 1, 2, 2, 3]


def test_the_terminal_gets_scores_and_plain_text(capsys):
    print_summary(run(100, name="[/b]\x1b[2J")[1])
    printed = capsys.readouterr().out
    assert "0.100 m" in printed
    assert "warning: [/b]?[2J: about [/b]?[2J" in printed


def test_stacked_landmarks_share_a_label():
    history, summary = run(100)
    history.landmarks = Landmarks(("low", "high", "far"), np.array([[0, 0, 0], [0, 0.01, 2], [5, 0, 0]]))
    assert {("text", "low, high"), ("text", "far")} <= {*Page(render(history, summary, "bag")).texts}
