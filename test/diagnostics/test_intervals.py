"""What came and went in a run: the time in each status, and the findings' spells."""

import numpy as np
import pytest
from click.testing import CliRunner
from test_replay import WIRE, drive, kbf_replay, parameters, summary
from test_report import Page

from kbf_localization.cli import main
from kbf_localization.diagnostics.intervals import DiagnosticIntervals
from kbf_localization.io.bag_writer import write_recording
from kbf_localization.records.diagnostics import ERROR, WARNING, Diagnostic
from kbf_localization.report.findings import of_run, told
from kbf_localization.simulation import SCENARIOS, simulate


def spells_of(levels):
    """A look every 2 s from 2 s on, with a digit for the level of a finding that is raised."""
    spells = DiagnosticIntervals()
    for number, level in enumerate(levels, 1):
        spells.look([Diagnostic(int(level), "uwb", "code", f"at {level}")] if level.isdigit() else [], 2.0 * number)
    return [spell.entry() for spell in spells.values()]


@pytest.mark.parametrize(
    ("levels", "when"),
    [
        ("111", ""),
        ("11.", "0-6 s"),
        ("..11", "6 s to the end"),
        (".1.....1.", "2 times, 4 s in all: 4-6 s, 16-18 s"),
        (".1.1.1.1.11", "5 times, 10 s in all: 4-6 s, 8-10 s, …, 20 s to the end"),
    ],
)
def test_blips_are_not_told_as_one_long_spell(levels, when):
    assert [each.when for each in told(spells_of(levels))] == [when]


def test_an_error_that_eased_is_still_told():
    standing = {"level": WARNING, "source": "uwb", "code": "code", "message": "at 1"}
    findings = of_run({"spells": spells_of(".21"), "findings": [standing]})
    assert [(each.level, each.message) for each in findings] == [(ERROR, "at 2"), (WARNING, "at 1")]


def test_a_run_that_ends_well_tells_of_being_lost_with_or_without_a_report(tmp_path):
    write_recording(simulate(SCENARIOS["carried"], seed=0), tmp_path)
    bag, options = tmp_path / "bag", ["--params", str(tmp_path / "params.yaml")]
    output = kbf_replay(bag, tmp_path / "plain", *options)
    CliRunner().invoke(main, ["replay", str(bag), *options, "--out", str(tmp_path / "full")], catch_exceptions=False)
    result = summary(tmp_path / "plain")
    assert result == summary(tmp_path / "full")

    statuses = np.loadtxt(tmp_path / "plain/estimate.csv", str, delimiter=",", usecols=13)
    lost = result["statuses"]["lost"]
    assert result["status"] == "tracking" and lost == (statuses == "lost").sum() / 50 > 0
    assert sum(result["statuses"].values()) == pytest.approx(result["duration"])
    page = " ".join(text for _, text in Page((tmp_path / "full/report.html").read_text(encoding="utf-8")).texts)
    ended = [each for each in result["spells"] if not each["lasting"]]
    assert ended
    for text in output, page:
        assert f"lost {lost:.1f} s" in text
        assert all(each["message"] in text for each in ended)


def test_each_silence_is_timed(tmp_path):
    rows = [row for row in drive(40) if row[0] != "/odom" or not 10 < row[2] % 20 < 15]
    output = kbf_replay(WIRE.write_bag(tmp_path / "bag", rows), tmp_path / "out", "--params", parameters(tmp_path))
    (spell,) = [each for each in summary(tmp_path / "out")["spells"] if each["code"] == "silent"]
    assert (spell["periods"], spell["seconds"], spell["lasting"]) == ([[12, 16], [32, 36]], 8, False)
    assert "warning: wheels [2 times, 8 s in all: 12-16 s, 32-36 s]" in output


def test_a_fault_that_sensors_share_is_told_once(tmp_path):
    rows = [(topic, *row[1:]) for row in drive(frame="axle") if row[0] == "/odom" for topic in ("/front", "/rear")]
    output = kbf_replay(WIRE.write_bag(tmp_path / "bag", rows), tmp_path / "out")
    assert "warning: front, rear: /tf_static" in output and output.count("does not join") == 1
