"""Every reader of typed files takes the encodings that Windows saves."""

import io
import random
import tracemalloc

import pytest

from kbf_localization.errors import InputError
from kbf_localization.io.files import saved_pose
from kbf_localization.io.files.text import MEGABYTE, read_bytes, read_limited
from kbf_localization.io.messages.definitions import from_file
from kbf_localization.io.parameters.load import load_settings

PARAMETERS = (
    "# ±2°\n/**:\n  ros__parameters:\n    map_frame: Gelände\n    sensors: {wheels: {kind: odometry, topic: odom}}\n"
)
POSE = (
    "format: kbf_localization saved pose\nversion: 1\nframe: Gelände\npose: [1, 2, 0]\n"
    "covariance: [[1, 0, 0], [0, 1, 0], [0, 0, 1]]\nsensors: {}\n"
)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_files_from_windows_give_the_same_result(tmp_path, encoding):
    def saved(name, text):
        (tmp_path / name).write_text(text, encoding=encoding, newline="\r\n")
        return tmp_path / name

    assert load_settings(saved("robot.yaml", PARAMETERS)).map_frame == "Gelände"
    assert saved_pose.load(saved("pose.yaml", POSE)).frame == "Gelände"
    (fields,) = from_file(saved("Bearing.msg", "float32 angle  # in °\n"), lambda name: None).values()
    assert list(fields) == [("angle", "float32")]


def test_a_small_file_takes_little_memory_whatever_the_limit(tmp_path):
    (tmp_path / "small").write_bytes(b"id,x,y")
    tracemalloc.start()
    try:
        assert read_bytes(tmp_path / "small", 200) == b"id,x,y"
        assert tracemalloc.get_traced_memory()[1] < MEGABYTE
    finally:
        tracemalloc.stop()


def test_the_limit_is_exact():
    data = random.Random(0).randbytes(2 * MEGABYTE)
    assert read_limited(io.BytesIO(data), 2) == data
    with pytest.raises(InputError, match="over the limit of 2 MB"):
        read_limited(io.BytesIO(data + b"x"), 2)
