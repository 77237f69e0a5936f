"""The fast way through an MCAP file gives just what the index gives."""

import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.writer import Writer
from rosbags.rosbag2 import Reader

from kbf_localization.io.bags.scanning import read_in_order

TOPICS = ("/imu", "/odom", "/camera")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    entries=st.lists(st.tuples(st.sampled_from(TOPICS), st.integers(0, 6)), min_size=30, max_size=90),
    chunk_size=st.sampled_from([100, 400, 10_000]),
    lateness=st.sampled_from([0, 1, 20]),
)
def test_order_and_ties_are_those_of_the_index(entries, chunk_size, lateness):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.mcap")
        with path.open("wb") as file:
            writer = Writer(file, chunk_size=chunk_size)
            writer.start("ros2")
            schema = writer.register_schema("std_msgs/msg/Byte", "ros2msg", b"byte data")
            channels = {topic: writer.register_channel(topic, "cdr", schema) for topic in TOPICS}
            for number, (topic, delay) in enumerate(entries):
                time = 1000 + number // 2 - delay * lateness
                writer.add_message(channels[topic], time, bytes([number]), time)
            writer.finish()
        with Reader(path) as reader:
            chosen = [each for each in reader.connections if each.topic != "/camera"]
            found = list(read_in_order(reader, chosen))
            assert found == list(reader.messages(chosen))
            assert len(found) == sum(topic != "/camera" for topic, _ in entries)
