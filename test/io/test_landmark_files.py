import csv
import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbf_localization.errors import InputError
from kbf_localization.io.files.landmarks import dump_landmarks, load_landmarks
from kbf_localization.maps.landmarks import Landmarks


def load(folder, text, suffix="csv"):
    path = folder / f"map.{suffix}"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_landmarks(path)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("csv", "id,x,y,z\n007,1.5,-2,3\n123E5,4.125,5,\n"),
        ("csv", "\ufeffHall 2, anchors;;\r\n\r\nID;X;Y;Z\r\n007;1,5;-2;3\r\n;;;\r\n123E5;4,125;5;\r\n"),
        ("csv", 'note,y,id,x,height\n"by the door, left",-2,007,"1,5",3\n# moved\n,5,\'123E5,"4,125"\n'),
        ("csv", "id\tx (mm)\ty [cm]\tz_m\theight\r007\t1500\t−200\t3\t9\r123E5\t4125\t500\r"),
        ("csv", "id,x,y,Altitude\n007,1.5,-2,3\n123E5,4.125,5,\n"),
        ("csv", "id,x,y,elevation (cm)\n007,1.5,-2,300\n123E5,4.125,5,\n"),
        ("csv", "id,lat,lon,alt,x,y,height\n007,1,1,90,1.5,-2,3\n123E5,1,1,90,4.125,5,\n"),
        ("yaml", "007: {x: 1.5, y: -2, height: 3}\n123E5: {x: 4.125, y: 5}\n"),
        ("txt", "id    x   y  z\n007  1.5  -2  3\n123E5 4.125 5\n"),
        ("yaml", "landmarks:\n  007: [1.5, -2, 3]\n  123E5: {x: 4.125, y: 5}\n"),
        ("yml", "- {id: 007, x: 1.5, y: -2, z: 3, note: door}\n- {ID: 123E5, X: 4125e-3, Y: 5}\n"),
        ("csv", "name,x (meters),y (metres),Mount height\n007,1.5,-2,3\n123E5,4.125,5,\n"),
        ("csv", "name,anchor_id,pos_x,pos_y,pos_z\ndoor,007,1.5,-2,3\nwall,123E5,4.125,5,\n"),
        ("csv", "anchorId,X in mm,Y in mm,Height above floor\uff08cm\uff09\n007,1500,-2000,300\n123E5,4125,5000,\n"),
        ("csv", "id,x,y,z\n007,1.5,-2,3\n#A2,3,4\n # A3,3,4,1,old\n//A4,1,1\n123E5,4.125,5,\n"),
        ("csv", "Anchor x and y\n# name, x, y\nid,x,y,z\n007,1.5,-2,3\n123E5,4.125,5,\n"),
        ("csv", "# Units: mm\nid,x,y,z\n007,1500.000,-2000.000,3000.000\n123E5,4125.000,5000.000,\n"),
        ("csv", "id,x,y,z\n,[cm],[cm],[m]\n007,150,-200,3\n123E5,412.5,500,\n"),
        ("csv", "id,x,y,z,unit\n007,1500,-2000,3000,mm\n123E5,4.125,5,,m\n"),
        ("txt", "# id x (m) y (m) z (m)\n007 1.5 -2 3\n123E5 4.125 5\n"),
        ("yaml", "units: mm\nlandmarks:\n  007: [1500, -2000, 3000]\n  123E5: [4125, 5000]\n"),
        ("yaml", "Units: cm\na: {id: 007, x: 150, y: -200, z: 300}\nb: {anchor_id: 123E5, x: 412.5, y: 500}\n"),
        ("yaml", "007: {name: door, x_mm: 1500, y_mm: -2000, pos_z: 3}\n123E5: {x: 4125, y: 5000, units: mm}\n"),
        ("yaml", "frame: map\nanchors:\n- {name: 007, position: [1.5, -2, 3]}\n- {name: 123E5, x: 4.125, y: 5}\n"),
        ("yaml", "/**:\n  ros__parameters:\n    posts:\n      007: [1.5, -2, 3]\n      123E5: [4.125, 5]\n"),
    ],
)
def test_every_spelling_gives_the_same_map(tmp_path, suffix, text):
    landmarks = load(tmp_path, text, suffix)
    assert landmarks.ids == ("007", "123E5")
    np.testing.assert_allclose(landmarks.positions, [[1.5, -2, 3], [4.125, 5, math.nan]])


REFUSED = {
    "line 6: the id 'A' is already used by line 4": ("csv", "Title\n\nid,x,y\nA,0,0\n\nA,1,1\n"),
    "line 2: 'A' is already on line 1": ("yaml", "A: [0, 0]\nA: [1, 1]\n"),
    "entry 2: the id 'A' is already used": ("yaml", "[{id: A, x: 0, y: 0}, {id: A, x: 1, y: 1}]"),
    "is not a position": ("yaml", "A: [1]"),
    "has no header": ("csv", "A,0,0\n"),
    "lists no landmarks": ("csv", "id,x,y\n"),
    "line 2: has no id": ("csv", "id,x,y\n,0,0\n"),
    "line 2: has no y": ("csv", "id,x,y\nA,0\n"),
    "line 2, x: 'nan' is not a finite": ("csv", "id,x,y\nA,nan,0\n"),
    "line 2, x: '1,204.5' is not a finite": ("csv", 'id,x,y\nA,"1,204.5",7.125\n'),
    "line 2: has more cells": ("csv", "id,x,y\nA,1,5,2,5\n"),
    "1,234 may be decimals or thousands": ("csv", 'id,x,y\nA,"1,234",2\n'),
    "1.234 may be decimals or thousands": ("csv", "id;x;y\nA;1.234;2,5\n"),
    "line 3: is a row of totals": ("csv", "id,x,y\nA,1,2\nTotal,1,2\n"),
    "two columns named x": ("csv", "id,x,y,X\nA,0,0,1\n"),
    "unknown unit": ("csv", "id,x (ft),y\nA,0,0\n"),
    "from the origin": ("csv", "id,x,y\nA,1e200,0\n"),
    "is not CSV": ("csv", 'id,x,y\n"' + "A" * 200_000),
    "is not plain text": ("csv", b"PK\x03\x04\x14\x00\x06\x00"),
    "it has control characters": ("csv", "id,x,y\nA,0,0\n".encode("utf-16-le")),
    "Add an id, x and y": ("yaml", ""),
    "rows that do not start with #": ("csv", "id,x,y\n#A1,0,0\n#A2,3,4\n"),
    "line 2: opens a quote": ("csv", 'id,x,y,note\nA,0,0,"door\nB,1,1,\n'),
    "two columns named id": ("csv", "tag_id,anchor_id,x,y\n1,A,0,0\n"),
    "20.000 may be decimals or thousands": ("csv", "id,x (mm),y (mm)\nA,20.000,0\n"),
    "20,000 may be decimals or thousands": ("csv", "id;x_mm;y_mm\nA;20,000;500\n"),
    "1.250 may be decimals or thousands": ("csv", "id,x (cm),y (cm),z (m)\nA,1.250,0,2.5\n"),
    "5.200 may be decimals or thousands": ("yaml", "units: mm\nA: [5.200, 0]\n"),
    "thousands separators": ("csv", "id;x;y\nA;1\u00a0234,5;0\n"),
    "comma within a number": ("yaml", "A: {x: 1,5, y: 2}"),
    "z: 2500 has no unit": ("csv", "id,x (mm),y (mm),z\nA,0,0,2500\n"),
    "x: 520 has no unit": ("csv", "All lengths in cm\nid,x,y\nA,520,0\n"),
    "up to 5200 with no unit": ("yaml", "a: {id: 0x51, x: 0, y: 0, z: 1900}\nb: {id: 0x52, x: 5200, y: 0, z: 400}"),
    "up to 8000 with no unit": ("csv", "id,x,y\nA,0,0\nB,8000,0\nC,0,6000\n"),
    "up to 520 with no unit": ("csv", "id,x,y,z\nA,0,0,250\nB,520,0,250\n"),
    "unknown unit, 'ft'": ("yaml", "units: ft\nlandmarks: {A: [1, 2]}"),
    "'Höhe' has a number, 2.5, that may be the height": ("csv", "id,x,y,Höhe\nA,0,0,2.5\n"),
    "'' has a number": ("csv", "id,x,y,\nA,0,0,2.5\n"),
    "'h' has a number, 250 cm": ("csv", "id,x,y,h\nA,0,0,250 cm\n"),
    "'height' has a number": ("csv", "id,x,y,z,height\nA,0,0,,2.5\n"),
    "'up' has a number": ("yaml", "A: {x: 0, y: 0, up: 2.5}"),
    "'ceiling' has a number": ("yaml", "ceiling: 2.5\nanchors: {A: [0, 0]}"),
    "'B2' stands beside 'landmarks'": ("yaml", "landmarks:\n  A: [0, 0]\nB2: [1, 1]\n"),
    "look like longitude and latitude": ("csv", "X,Y,id\n11.57612,48.13715,A\n11.57655,48.13731,B\n"),
    "such as -122,4194": ("csv", "id;x;y\nA;-122,4194;37,7749\nB;-122,4191;37,7752\n"),
    "such as 11.576124": ("csv", "X,Y,id\n11.576124,48.137154,A\n"),
    "line 3, x: '#REF!'": ("csv", "x,y,id\n0,0,A\n#REF!,1,B\n"),
    "x and y in degrees": ("csv", "id,x (deg),y (deg)\nA,11,48\n"),
    "not that of the floor": ("csv", "id,lat,lon,alt\nA,48,11,502.5\nB,48.001,11,502.5\n"),
    "datum: [48.0, 11.0, ALTITUDE]": ("yaml", "A: {lat: 48, lon: 11, height: 2.5}"),
    "limit of 100,000 landmarks": ("csv", "id,x,y\n" + "A,0,0\n" * 100_001),
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, words):
    suffix, text = REFUSED[words]
    with pytest.raises(InputError, match=f"map.{suffix}: .*{re.escape(words)}"):
        load(tmp_path, text, suffix)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("name", ["é", "Tür", "Süd-Ost", "Entrée", "Baño", "Ø1", "90°", "µ2", "Cœur", "A\u20131"])
def test_a_short_file_keeps_its_accents_in_every_encoding(tmp_path, encoding, name):
    mark = "\ufeff" * (encoding == "utf-16-be")
    for suffix, text in ("csv", f"id;lat (°);lon (°)\r\n{name};48;11\r\n"), ("yaml", f"{name}: [1, 2]"):
        assert load(tmp_path, (mark + text).encode(encoding), suffix).ids == (name,)


def test_numbers_that_are_no_heights_load_and_are_named(tmp_path, caplog):
    assert load(tmp_path, "id,x,y,z,Gewicht\nA,1,2,,7\n").ids == ("A",)
    assert not caplog.text
    np.testing.assert_array_equal(load(tmp_path, "id,x,y,Yaw (deg)\nA,1,2,90\n").positions, [[1, 2, math.nan]])
    assert "'Yaw (deg)' is not read" in caplog.text


def test_what_only_resembles_a_misread_loads(tmp_path):
    assert load(tmp_path, "id,x,y\nTu\u0308r\u00a01,0,0\n").ids == ("Tür 1",)
    assert load(tmp_path, "size: [9, 9]\nversion: 1\nlandmarks: {A: [0, 0]}", "yaml").ids == ("A",)
    assert load(tmp_path, "id,x,y\n#1,0,0\n#2,3,4\n").ids == ("#1", "#2")
    assert load(tmp_path, "id,x (m),y (m)\nA,0,0\nB,8000,0\n").positions[1, 0] == 8000
    assert load(tmp_path, "id,x,y,z\nA,691000,5334000,502\nB,691040,5334030,503\n").positions[1, 2] == 503
    assert load(tmp_path, "X,Y,id\n11.57612,48.13715,A\n14.57655,48.13731,B\n").positions[1, 0] == 14.57655


def test_heights_by_latitude_are_taken_from_the_floor(tmp_path):
    assert load(tmp_path, "id,lat,lon,Mount height\nA,48,11,2.5\n").positions[0] == pytest.approx([0, 0, 2.5], abs=1e-6)
    (path := tmp_path / "map.csv").write_text("id,lat,lon,alt\nA,48,11,502.5\n")
    assert load_landmarks(path, (48.0, 11.0, 500.0)).positions[0, 2] == pytest.approx(2.5)
    with pytest.raises(InputError, match="floor"):
        load_landmarks(path, (48.0, 11.0))


def test_a_gis_export_is_read_by_its_own_latitudes(tmp_path):
    landmarks = load(tmp_path, "X,Y,id,lat,lon\n11.0,48.0,A,48.0,11.0\n11.0,48.001,B,48.001,11.0\n")
    assert landmarks.positions[1, :2] == pytest.approx([0.0, 111.2], abs=0.02)


def test_no_file_is_an_empty_map_and_a_large_one_loads(tmp_path):
    assert len(load_landmarks(None)) == 0
    assert len(load(tmp_path, "id,x,y\n" + "".join(f"{n},{n},0\n" for n in range(20_000)))) == 20_000


def test_ids_stay_text_in_a_spreadsheet():
    risky, plain = ("=1+1", "+A", "-1", "@SUM(A1)", "007", "123E5", "1-2", "1234567890123456"), ("0", "17", "0x604F")
    rows = csv.DictReader(dump_landmarks(Landmarks(risky + plain, np.zeros((11, 3)))).splitlines())
    assert [row["id"] for row in rows] == [*(f"'{name}" for name in risky), *plain]


ids = st.text("01.,;-=+@'\"#eExé\n ", min_size=1).map(str.strip).filter(bool) | st.sampled_from(["id", "Total"])
coordinates = st.floats(-1e7, 1e7) | st.just(1.234)


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(ids, st.tuples(coordinates, coordinates, coordinates | st.just(math.nan)), min_size=1))
def test_a_written_map_reads_back_the_same(tmp_path_factory, entries):
    original = Landmarks(tuple(entries), np.array(list(entries.values())))
    loaded = load(tmp_path_factory.getbasetemp(), dump_landmarks(original))
    assert loaded.ids == original.ids
    np.testing.assert_array_equal(loaded.positions, original.positions)
