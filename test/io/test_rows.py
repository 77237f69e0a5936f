import csv
import io
import math

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kbf_localization.io.files.rows import RowWriter
from kbf_localization.records.estimate import Estimate


def written(estimate):
    table, trajectory = io.BytesIO(), io.BytesIO()
    RowWriter(table, trajectory, spatial=True).write(estimate)
    (row,) = csv.DictReader(io.StringIO(table.getvalue().decode()))
    return row, [float(word) for word in trajectory.getvalue().split(b" ")]


def test_each_value_is_in_its_column():
    estimate = Estimate(1700000000.02, "tracking")
    estimate.pose, estimate.angles, estimate.twist = range(1, 8), (8, 9, 10), range(11, 17)
    estimate.covariance = range(100, 136)
    row, line = written(estimate)
    assert (row.pop("t"), row.pop("status")) == ("1700000000.020000", "tracking")
    names = "x y z roll pitch yaw vx vy vyaw var_x var_y var_yaw cov_x_y cov_x_yaw cov_y_yaw var_z var_roll var_pitch"
    values = [1, 2, 3, 8, 9, 10, 11, 12, 16, 100, 107, 135, 101, 105, 111, 114, 121, 128]
    assert {name: float(text) for name, text in row.items()} == dict(zip(names.split(), values, strict=True))
    assert line == [1700000000.02, *range(1, 8)]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.one_of(st.floats(), st.floats(-1e3, 1e3)))
@example(0.9999999999)
@example(-1e-9)
def test_any_number_reads_back(value):
    estimate = Estimate(0, "lost")
    estimate.pose, estimate.covariance = [value] * 7, [value] * 36
    row, _ = written(estimate)
    assert float(row["x"]) == pytest.approx(value, abs=5.001e-7 + min(math.ulp(value), 1), nan_ok=True)
    assert float(row["var_x"]) == pytest.approx(value, rel=1e-9, abs=0, nan_ok=True)
    assert row["x"] != "-0.000000"
