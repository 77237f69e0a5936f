"""All three nodes on one drive in real Gazebo, with a teleport and a world reset. `make test-gazebo` runs it."""

from dataclasses import dataclass

import numpy as np
import pytest
from hall import ROOT, Hall
from nav_msgs.msg import Odometry
from ros_probe import Probe, seconds
from std_msgs.msg import Float64, String

from kbf_localization.nodes.common.rclpy_private import LATCHED

NODES = ["ekf_node", "ukf_node", "mcl_node"]
TOUR, SEQUEL = 120.0, 25.0  # s of driving that are scored, and that follow the teleport and the reset
FOUND_WITHIN = 10.0  # s
FOUND = 0.3  # m


@dataclass
class Leg:
    """What one node did from a start, a teleport or a reset on. Times count from that."""

    times: np.ndarray
    errors: np.ndarray
    nees: np.ndarray
    status: str
    driven: float

    @property
    def found_after(self):
        """From then on the error stays small."""
        return max(self.times[self.errors > FOUND], default=self.times[0])

    def rmse(self, since):
        return np.sqrt(np.mean(self.errors[self.times >= since] ** 2))


def track(messages):
    """Rows of t, x, y since the clock last went back."""
    rows = np.array([(seconds(each), each.pose.pose.position.x, each.pose.pose.position.y) for each in messages])
    return rows[max(np.flatnonzero(np.diff(rows[:, 0]) < 0) + 1, default=0) :]


class Watched:
    def __init__(self, probe, node):
        space = f"/{node[:3]}"
        rules = [
            f"__ns:={space}",
            f"/tf:={space}/tf",
            *(f"{t}:=/{t}" for t in ("odom", "imu", "ranges", "ground_truth")),
        ]
        probe.start(node, "--params-file", ROOT / "config/gazebo.yaml", *(w for rule in rules for w in ("-r", rule)))
        self.estimates = probe.listen(Odometry, f"{space}/odometry/filtered")
        self.nees = probe.listen(Float64, f"{space}/{node}/nees")
        self.statuses = probe.listen(String, f"{space}/{node}/status", LATCHED)

    def leg(self, truth, start):
        estimates = track(self.estimates)
        truth = truth[(truth[:, 0] >= max(start, estimates[0, 0])) & (truth[:, 0] <= estimates[-1, 0])]
        x, y = (np.interp(truth[:, 0], estimates[:, 0], estimates[:, axis]) for axis in (1, 2))
        driven = np.hypot(*np.diff(truth[:, 1:], axis=0).T)
        nees = np.array([each.data for each in self.nees])
        errors = np.hypot(x - truth[:, 1], y - truth[:, 2])
        return Leg(truth[:, 0] - start, errors, nees, self.statuses[-1].data, driven[driven < 0.5].sum())


@pytest.fixture(scope="module")
def legs(tmp_path_factory):
    with Probe(tmp_path_factory.mktemp("gazebo")) as probe, Hall(probe) as hall:
        watched = {node: Watched(probe, node) for node in NODES}
        hall.start()
        probe.until(lambda: all(each.statuses for each in watched.values()))

        def drive(start, duration):
            hall.run_until(start + FOUND_WITHIN)
            for each in watched.values():
                each.nees.clear()
            hall.run_until(start + FOUND_WITHIN + duration)
            end = hall.now
            probe.until(lambda: all(w.estimates and abs(seconds(w.estimates[-1]) - end) < 1 for w in watched.values()))
            return {node: each.leg(track(hall.truths), start) for node, each in watched.items()}

        legs = {"tour": drive(0.0, TOUR)}
        # Into the far half of the hall, behind a wall, and facing another way.
        hall.teleport(2.5 if hall.truths[-1].pose.pose.position.x > 8 else 12.0, 6.0, "z: 0.8, w: -0.6")
        legs["teleport"] = drive(hall.now, SEQUEL)
        hall.reset()
        legs["reset"] = drive(0.0, SEQUEL)
    for name, nodes in legs.items():
        for node, leg in nodes.items():
            print(
                f"\n{name:8} {node}: found after {leg.found_after:4.1f} s, then RMSE {leg.rmse(FOUND_WITHIN):.3f} m "
                f"and NEES {leg.nees.mean():.2f}; whole RMSE {leg.rmse(0):.3f} m over {leg.driven:.0f} m",
                end="",
            )
    return legs


@pytest.mark.parametrize("node", NODES)
def test_the_tour_is_accurate_and_the_covariance_honest(legs, node):
    leg = legs["tour"][node]
    assert leg.driven > 0.3 * TOUR
    assert leg.found_after < FOUND_WITHIN
    assert leg.rmse(0) <= 0.10
    assert len(leg.nees) > 25 * TOUR
    assert 0.3 <= leg.nees.mean() <= 2.0


@pytest.mark.parametrize("node", NODES)
@pytest.mark.parametrize("upset", ["teleport", "reset"])
def test_it_recovers(legs, upset, node):
    leg = legs[upset][node]
    assert leg.driven > 0.3 * SEQUEL
    assert leg.found_after < FOUND_WITHIN
    assert leg.rmse(FOUND_WITHIN) <= 0.10
    assert leg.status == "tracking"


def test_the_teleport_was_real(legs):
    assert all(leg.errors.max() > 3.0 for leg in legs["teleport"].values())
