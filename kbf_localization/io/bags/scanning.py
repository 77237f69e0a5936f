"""rosbags scans an MCAP file three times as fast as it follows its index, but in the order of writing."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain, islice
from operator import attrgetter, itemgetter
from typing import Any

Message = tuple[Any, int, bytes]  # connection, nanoseconds, data
TIME = itemgetter(1)


def read_in_order(reader: Any, connections: list[Any]) -> Iterator[Message]:
    """Just what `reader.messages(connections)` gives."""
    storage = getattr(reader, "storage", None)
    files: list[Any] = getattr(storage, "storages", [storage])
    if storage is None or reader.compression_mode == "message":
        return reader.messages(connections)
    wanted = {(each.topic, each.msgtype) for each in connections}
    return chain.from_iterable(_read_file(file, wanted) for file in files)


def _read_file(file: Any, wanted: set[tuple[str, str]]) -> Iterator[Message]:
    connections = [each for each in file.connections if (each.topic, each.msgtype) in wanted]
    chunks = sorted(getattr(file, "chunks", ()), key=attrgetter("chunk_start_offset"))
    counts = [sum(chunk.channel_count.get(each.id, 0) for each in connections) for chunk in chunks]
    starts = [chunk.message_start_time for chunk in chunks]
    # The index is better where it can skip whole chunks, as of images, and where the chunks are out of order.
    if (
        chunks
        and all(counts)
        and starts == sorted(starts)
        and sum(counts) == sum(each.msgcount for each in connections)
    ):
        return chain.from_iterable(_sorted_runs(file.messages_scan(connections), counts, starts))
    return file.messages(connections) if connections else iter(())


def _sorted_runs(scan: Iterator[Message], counts: list[int], starts: list[int]) -> Iterator[list[Message]]:
    """After each chunk, the messages that are older than any still to come."""
    waiting: list[Message] = []
    for count, next_start in zip(counts, [*starts[1:], math.inf], strict=True):
        waiting += islice(scan, count)
        waiting.sort(key=TIME)
        ready = bisect_left(waiting, next_start, key=TIME)
        yield waiting[:ready]
        del waiting[:ready]
