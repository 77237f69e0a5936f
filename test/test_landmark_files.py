import csv
import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbf_localization.errors import InputError
from kbf_localization.io.landmarks import MAX_LANDMARKS, dump_landmarks, load_landmarks
from kbf_localization.models.landmarks import Landmarks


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
    "not UTF-8": ("csv", "id,x,y\n".encode("utf-16")),
    "limit of 100,000 landmarks": ("csv", "id,x,y\n" + "A,0,0\n" * (MAX_LANDMARKS + 1)),
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, words):
    suffix, text = REFUSED[words]
    with pytest.raises(InputError, match=f"map.{suffix}: .*{re.escape(words)}"):
        load(tmp_path, text, suffix)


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
