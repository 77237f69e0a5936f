"""`kbf targets`, and the files that it reads and writes."""

import csv
import io
import json
import runpy
import zipfile
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks.targets import geodetic
from kbf_localization.cli.targets import command
from kbf_localization.errors import InputError
from kbf_localization.io.files.kml import kml_entries
from kbf_localization.io.files.landmarks import load_landmarks

SITE = (-17.0, 179.99999)
LABEL = "=1+<b>$x$&"
FIXES = geodetic(np.random.default_rng(0).normal(0.0, 0.4, (40, 2)), SITE).tolist()
CSV = "x,y,Latitude,Longitude,Colour\n" + "".join(f"320,240,{lat},{lon},{LABEL}\n" for lat, lon in FIXES)
POINT = "<Placemark><name>seen</name><Point><coordinates>{1},{0},0</coordinates></Point></Placemark>"
KML = (
    f'<kml xmlns="http://www.opengis.net/kml/2.2"><Folder><name>{escape(LABEL)}</name>'
    f"{''.join(POINT.format(*fix) for fix in FIXES)}</Folder></kml>"
)


def zipped(text, name="doc.kml", method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        archive.writestr(name, text)
    return data.getvalue()


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(name, content, *options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return CliRunner().invoke(command, [name, *options], catch_exceptions=False).output

    monkeypatch.chdir(tmp_path)
    return run


@pytest.mark.parametrize("name", ["a.csv", "b.csv", "a.kml", "a.kmz"])
def test_every_input_gives_the_same_target(run, tmp_path, name):
    contents = {"a.csv": CSV, "b.csv": CSV.replace(",", ";").replace(".", ","), "a.kml": KML, "a.kmz": zipped(KML)}
    run(name, contents[name], "--out", "out.geojson")
    (feature,) = json.loads((tmp_path / "out.geojson").read_text())["features"]
    assert feature["geometry"]["coordinates"] == pytest.approx(SITE[::-1], abs=2e-6)
    assert feature["properties"]["label"] == LABEL


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_altitudes_and_accents_survive_kml(run, tmp_path, encoding):
    rows = "".join(f"{lat},{lon},512.5,grün\n" for lat, lon in FIXES)
    run("a.csv", f"lat (°),lon (°),alt,label\n#1,1,1,old\n{rows}".encode(encoding), "--out", "out.kml")
    assert ElementTree.parse(tmp_path / "out.kml").findtext(".//{*}Point/{*}altitudeMode") == "absolute"
    ((_, label, _, position, *_),) = kml_entries(tmp_path / "out.kml")
    assert (label, position[2]) == ("grün", pytest.approx(512.5, abs=1e-3))
    run("a.csv", CSV, "--out", "level.kml")
    assert "altitudeMode" not in (tmp_path / "level.kml").read_text()


def test_labels_stay_text(run, tmp_path):
    run("a.csv", CSV, "--out", "out.csv", "--landmarks", "map.csv", "--plot", "plot.svg", "--set", "datum=-17,180")
    run("a.csv", CSV, "--out", "out.kml")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert row["label"] == f"'{LABEL}"
    landmarks = load_landmarks(tmp_path / "map.csv")
    assert landmarks.ids == (f"{LABEL}_1",)
    assert landmarks.positions[0, :2] == pytest.approx([-1.06, 0.0], abs=0.2)
    for name in "out.kml", "plot.svg":
        assert f"{LABEL}_1" in ElementTree.parse(tmp_path / name).getroot().itertext()


REFUSED = {
    "cut.kml": (lambda: KML[:-20], "not well-formed"),
    "encoding.kml": (lambda: '<?xml version="1.0" encoding="nonsense"?><kml/>', "not well-formed"),
    "entities.kml": (lambda: '<!DOCTYPE kml [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><kml>&b;</kml>', "entities"),
    "huge.kml": (lambda: " " * 17_000_000, "16 MB"),
    "deep.kml": (lambda: "<kml>" * 100_000, "levels"),
    "other.kml": (lambda: "<gpx/>", "not KML"),
    "empty.kml": (lambda: "<kml/>", "no detections"),
    "commas.kml": (lambda: f"<kml>{POINT.format('1,5', '2,5')}</kml>", "point 1.*decimal points"),
    "swapped.kml": (lambda: f"<kml>{POINT.format(120, 40)}</kml>", "not on Earth"),
    "bomb.kmz": (lambda: zipped(" " * 17_000_000), "16 MB"),
    "bzip.kmz": (lambda: zipped(KML, method=zipfile.ZIP_BZIP2), "deflate"),
    "cut.kmz": (lambda: zipped(KML)[:-30], "zip archive"),
    "other.kmz": (lambda: zipped("", "a.png"), "no .kml"),
    "headless.csv": (lambda: "1,2\n", "no header"),
    "qgis.csv": (
        lambda: "X,Y\n" + "".join(f"{lon},{lat}\n" for lat, lon in geodetic(np.eye(2), (48, 100))),
        "longitude",
    ),
    "out.kml": (lambda: KML, "written over"),
    "metres.csv": (lambda: "x,y\n" + "1,2\n" * 20, "datum"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_bad_input_is_refused_and_nothing_is_written(run, tmp_path, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=cause):
        run(name, content(), "--out", "out.kml")
    assert [each.name for each in tmp_path.iterdir()] == [name]


def test_the_page_lists_the_parameters_as_they_are():
    docs = Path(__file__).parents[2] / "docs"
    page = (docs / "targets.md").read_text(encoding="utf-8")
    assert runpy.run_path(str(docs / "update_parameters.py"))["updated"](page) == page, "run `make docs`"


def test_a_file_that_is_replaced_is_kept_and_a_repeat_leaves_no_more(run, tmp_path):
    options = "--out", "out.kml", "--landmarks", "map.csv", "--plot", "plot.svg"
    for name in options[1::2]:
        (tmp_path / name).write_text("mine")
    assert "The earlier map.csv is now map.csv.1.bak" in run("a.csv", CSV, *options)
    assert "earlier" not in run("a.csv", CSV, *options)
    assert [each.read_text() for each in tmp_path.glob("*.bak")] == ["mine"] * 3


def test_one_result_that_cannot_be_written_stops_them_all(run, tmp_path):
    with pytest.raises(InputError, match="is not a folder"):
        run("a.csv", CSV, "--out", "out.csv", "--plot", "a.csv/plot.svg")
    assert [each.name for each in tmp_path.iterdir()] == ["a.csv"]
