"""One engine: a node fed a log in lock step with /clock publishes the poses that a replay gives."""

import math
from dataclasses import replace

import numpy as np
import pytest
from nav_msgs.msg import Odometry
from ros_probe import seconds, stamp
from rosgraph_msgs.msg import Clock

from benchmarks.logs import LOGS
from kbf_localization.errors import InputError
from kbf_localization.io.bag_writer import write_recording
from kbf_localization.io.bags.reader import Bag
from kbf_localization.io.messages.definitions import message_class
from kbf_localization.runtime.pipeline import Pipeline
from kbf_localization.runtime.replay import replay
from kbf_localization.simulation import Scenario, simulate
from kbf_localization.simulation.messages import topic_types

AHEAD = 10  # ticks that the feeder may be ahead of the node; its queues hold far more
JUST_BEFORE = 1e-5  # s; a message received on a tick must come before the /clock that sets the tick off


def simulated():
    return simulate(Scenario(duration=5.0), 1)


def plaza1():
    try:
        log = LOGS["plaza1"]()
    except InputError as error:
        pytest.skip(str(error))
    end = log.measurements[0].received + 120
    measurements = [each for each in log.measurements if each.received < end]
    return replace(log, measurements=measurements, truth=log.truth[log.truth[:, 0] < end]).with_settings(rate=10.0)


@pytest.mark.parametrize(("source", "filter_name", "fine_clock"), [(plaza1, "ekf", True), (simulated, "ukf", False)])
def test_a_node_publishes_what_replay_writes(probe, source, filter_name, fine_clock):
    """A fine clock moves before each message. A coarse one moves from tick to tick, after the tick's messages."""
    recording = source().with_settings(filter=filter_name)
    folder, rate, rows = probe.folder / "log", recording.settings.rate, []
    write_recording(recording, folder)
    replay(Pipeline(recording.settings, recording.landmarks), folder / "bag", write=rows.append)

    poses = probe.listen(Odometry, "odometry/filtered")
    probe.start(f"{filter_name}_node", "--params-file", folder / "params.yaml", "-p", "use_sim_time:=true")
    outlets = {f"/{name}": probe.publisher(message_class(kind), name) for name, kind in topic_types(recording).items()}
    clock = probe.publisher(Clock, "/clock")
    probe.until(lambda: len(probe.reports) > 1 and probe.node.count_publishers("/odometry/filtered"))
    with Bag(folder / "bag") as bag:
        for topic, received, data in bag.messages(outlets):
            tick = math.ceil(received * rate - 1e-6) / rate
            clock.publish(Clock(clock=stamp(min(received, tick - JUST_BEFORE) if fine_clock else tick - 1 / rate)))
            outlets[topic].publish(bytes(data))
            done = min(int((received - rows[0].stamp) * rate) - AHEAD, len(rows))
            probe.until(lambda done=done: len(poses) >= done)
    clock.publish(Clock(clock=stamp(received)))
    probe.until(lambda: len(poses) >= len(rows))

    published = [
        (seconds(each), each.pose.pose.position.x, each.pose.pose.position.y, each.pose.pose.orientation.z)
        for each in poses[: len(rows)]
    ]
    written = [(row.stamp, row.pose[0], row.pose[1], row.pose[5]) for row in rows]
    assert len(rows) > 200
    assert np.abs(np.subtract(published, written)).max() < 1e-3
