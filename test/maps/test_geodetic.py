"""The datum: in the tangent plane, in landmark files and in a saved pose."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyproj import Geod

from kbf_localization.errors import InputError
from kbf_localization.estimator.localizer import OnlineLocalizer
from kbf_localization.io.files import saved_pose
from kbf_localization.io.files.landmarks import load_landmarks
from kbf_localization.io.parameters.load import parse_settings
from kbf_localization.maps.geodetic import Earth
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import POSITION, Measurement

RECEIVER = {"sensors": {"gps": {"kind": "gnss", "topic": "fix"}}}


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.floats(-89.0, 89.0), st.floats(-180.0, 180.0), st.floats(-3.0, 3.0), st.floats(-3.0, 3.0))
def test_the_plane_agrees_with_the_geodesic(latitude, longitude, yaw, azimuth):
    earth = Earth((latitude, longitude, 0.0, yaw))
    far_longitude, far_latitude, _ = Geod(ellps="WGS84").fwd(longitude, latitude, np.degrees(azimuth), 1000.0)
    x, y, z = earth.to_map(far_latitude, far_longitude, 0.0)
    assert complex(x, y) == pytest.approx(1000.0 * np.exp(1j * (np.pi / 2 - azimuth - yaw)), abs=1e-3)
    assert earth.to_map(*earth.from_map(x, y, z)) == pytest.approx((x, y, z), abs=1e-5)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "id,latitude,longitude,altitude\nA,48.0,11.0,502\nB,48.001,11.0,\n"),
        ("b.csv", "ID;Lon (°);Lat (°);Height\nA;11,0;48,0;502\nB;11,0;48,001;\n"),
        ("c.yaml", "A: {lat: 48.0, lon: 11.0, alt: 502}\nB: {latitude: 48.001, longitude: 11.0}\n"),
    ],
)
def test_landmarks_by_latitude_and_longitude(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert load_landmarks(tmp_path / name, motion="spatial").datum == (48.0, 11.0, 502.0, 0.0)
    positions = load_landmarks(tmp_path / name, (48.001, 11.0, 500.0)).positions
    np.testing.assert_allclose(positions, [[0.0, -111.2, 2.0], [0.0, 0.0, np.nan]], atol=0.01)


def test_a_place_that_is_not_on_earth_is_refused(tmp_path):
    (tmp_path / "map.csv").write_text("id,lat,lon\nA,151.2,-33.9\n")
    with pytest.raises(InputError, match=r"line 2.*not on Earth"):
        load_landmarks(tmp_path / "map.csv")
    with pytest.raises(InputError, match=r"datum.*not on Earth"):
        parse_settings(RECEIVER | {"datum": [151.2, -33.9]})


@pytest.mark.parametrize(("datum", "north"), [(None, 111.2), ([48.0, 11.0], 111.2), ([48.002, 11.0], -111.2)])
def test_a_saved_pose_keeps_its_datum(tmp_path, datum, north):
    def after_fix(localizer, latitude):
        localizer.add(Measurement(0, 100.0, 100.0).put(POSITION, [latitude, 11.0, 500.0]))
        return localizer.estimate(100.0)

    first = OnlineLocalizer(parse_settings(RECEIVER), Landmarks())
    saved_pose.save(tmp_path / "pose.yaml", first.keep(after_fix(first, 48.0)))
    second = OnlineLocalizer(parse_settings(RECEIVER | ({"datum": datum} if datum else {})), Landmarks())
    second.resume(saved_pose.load(tmp_path / "pose.yaml"))
    assert after_fix(second, 48.001).pose[1] == pytest.approx(north, abs=0.05)
