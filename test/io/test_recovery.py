"""A lack of memory is not damage, and damage does not use up memory."""

import struct
import tracemalloc

import pytest
from mcap.writer import CompressionType, Writer

from kbf_localization.io.bags import recovery
from kbf_localization.io.bags.reader import Bag


def write_mcap(path, **options):
    with path.open("wb") as file:
        writer = Writer(file, **options)
        writer.start("ros2")
        schema = writer.register_schema("std_msgs/msg/String", "ros2msg", b"string data")
        channel = writer.register_channel("/words", "cdr", schema)
        for number in range(10):
            writer.add_message(channel, number, b"message %d" % number, number)
        writer.finish()
    return path


@pytest.mark.parametrize("compression", [CompressionType.ZSTD, CompressionType.LZ4])
def test_a_lack_of_memory_is_not_taken_for_a_cut(tmp_path, monkeypatch, compression):
    def exhausted(_):
        raise MemoryError

    path = write_mcap(tmp_path / "run.mcap", compression=compression)
    path.write_bytes(path.read_bytes()[:-10])
    monkeypatch.setattr(recovery, "_unpack", exhausted)
    with pytest.raises(MemoryError), Bag(path):
        pass


@pytest.mark.parametrize("chunked", [False, True])
def test_a_damaged_length_is_not_allocated(tmp_path, chunked):
    path = write_mcap(tmp_path / "run.mcap", use_chunking=chunked, compression=CompressionType.NONE)
    data = bytearray(path.read_bytes()[:-10])
    struct.pack_into("<Q", data, data.index(b"message 7") - 30, 2**31)  # a message's length precedes 22 bytes of fields
    path.write_bytes(data)
    tracemalloc.start()
    try:
        with Bag(path) as bag:
            assert [bytes(each) for *_, each in bag.messages(["/words"])] == [b"message %d" % k for k in range(7)]
            assert [each.code for each in bag.findings] == ["cut"]
        assert tracemalloc.get_traced_memory()[1] < 50_000_000
    finally:
        tracemalloc.stop()
