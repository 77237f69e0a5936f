"""Reads from front to back a file that rosbags cannot, such as one that has lost its end and with it the index."""

import heapq
import os
import shutil
import sqlite3
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from io import BytesIO
from pathlib import Path
from typing import IO, Any, cast

import lz4.frame
import zstandard
from mcap.exceptions import McapError
from mcap.records import Channel, Chunk, Message, Schema
from mcap.stream_reader import StreamReader
from rosbags.interfaces import Connection, ConnectionExtRosbag2, MessageDefinition, MessageDefinitionFormat

# A recorder writes messages nearly in order of time; this much disorder is sorted out.
DISORDER_NS = 2_000_000_000
FORMATS = {"ros2msg": MessageDefinitionFormat.MSG, "ros2idl": MessageDefinitionFormat.IDL}
DAMAGE = (McapError, struct.error, ValueError, RuntimeError, OverflowError, zstandard.ZstdError)


class _Watched:
    """A stream that remembers a short read, which `mcap` passes on as if the record were whole.

    It asks for no more than is left, since a damaged length would otherwise be allocated.
    """

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._left = stream.seek(0, os.SEEK_END)
        stream.seek(0)
        self.ran_out = False

    def read(self, size: int) -> bytes:
        data = self._stream.read(min(size, self._left))
        self._left -= len(data)
        self.ran_out |= len(data) < size
        # Given nothing, `mcap` would throw away the chunk that it has half read. It stops at the next record instead.
        return data or b"\0"


class Recovered:
    """Stands in for a rosbags reader. `is_cut` says whether the file ends before its data does."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_cut = False
        self.end_time = 0
        schemas: dict[int, Schema] = {}
        channels: dict[int, Channel] = {}
        counts: Counter[int] = Counter()
        for record in self._records():
            if isinstance(record, Message):
                counts[record.channel_id] += 1
                self.end_time = max(self.end_time, record.log_time)
            elif isinstance(record, Schema):
                schemas[record.id] = record
            elif isinstance(record, Channel):
                channels[record.id] = record
        self.connections = [
            self._connection(channel, schemas[channel.schema_id], counts[channel.id])
            for channel in channels.values()
            if channel.schema_id in schemas
        ]

    def messages(self, connections: Collection[Connection]) -> Iterator[tuple[Connection, int, bytes]]:
        wanted = {connection.id: connection for connection in connections}
        waiting: list[tuple[int, int, tuple[Connection, int, bytes]]] = []
        for order, record in enumerate(self._records()):
            if isinstance(record, Message) and record.channel_id in wanted:
                time = record.log_time
                heapq.heappush(waiting, (time, order, (wanted[record.channel_id], time, record.data)))
                while waiting[0][0] < time - DISORDER_NS:
                    yield heapq.heappop(waiting)[2]
        yield from (message for _, _, message in sorted(waiting))

    def _connection(self, channel: Channel, schema: Schema, count: int) -> Connection:
        form = FORMATS.get(schema.encoding, MessageDefinitionFormat.NONE)
        definition = MessageDefinition(form, schema.data.decode(errors="replace"))
        encoding = ConnectionExtRosbag2(channel.message_encoding, [])
        return Connection(channel.id, channel.topic, schema.name, definition, "", count, encoding, self)

    def _records(self) -> Iterator[Any]:
        raise NotImplementedError


class RecoveredMcap(Recovered):
    def _records(self) -> Iterator[Any]:
        with self.path.open("rb") as file:
            try:
                yield from _whole_records(file, in_chunk=False)
            except DAMAGE:
                self.is_cut = True


class RecoveredDb3(Recovered):
    """Gives the rows as MCAP's records. A file with a log or half a page is mended in a copy, in `scratch`."""

    def __init__(self, path: Path, logs: list[Path], scratch: Path) -> None:
        with path.open("rb") as file:
            page = int.from_bytes(file.read(18)[16:], "big")
        whole, part = divmod(size := path.stat().st_size, page if page > 1 else 65536)
        self._uri = f"{path.resolve().as_uri()}?immutable=1"
        if logs or (whole and part):
            for each in path, *logs:
                shutil.copyfile(each, scratch / each.name)
            os.truncate(scratch / path.name, size - part)  # SQLite would fill the page up with zeros
            self._uri = (scratch / path.name).as_uri()
        super().__init__(path)
        self.is_cut |= bool(logs or part)

    def _records(self) -> Iterator[Any]:
        with closing(sqlite3.connect(self._uri, uri=True)) as database:
            try:
                database.execute("PRAGMA writable_schema = ON")  # or a file shorter than its header says is refused
                defined = {}
                with suppress(sqlite3.DatabaseError):  # before Iron there is no such table
                    query = "SELECT topic_type, encoding, encoded_message_definition FROM message_definitions"
                    defined = {name: rest for name, *rest in database.execute(query)}
                for key, name, kind, form in database.execute(
                    "SELECT id, name, type, serialization_format FROM topics"
                ):
                    encoding, text = defined.get(kind, ("", ""))
                    yield Schema(id=key, name=kind, encoding=encoding, data=text.encode())
                    yield Channel(id=key, topic=name, message_encoding=form, metadata={}, schema_id=key)
                for _, key, time, data in _whole_rows(database):
                    yield Message(channel_id=key, log_time=time, data=data, publish_time=time, sequence=0)
            except sqlite3.DatabaseError:
                self.is_cut = True


def _whole_rows(database: sqlite3.Connection) -> Iterator[Any]:
    query, row = "SELECT id, topic_id, timestamp, data FROM messages", (0,)
    try:
        for row in database.execute(f"{query} ORDER BY id"):
            yield row
    except sqlite3.DatabaseError:  # Python reads one row ahead, and loses the last good one with the error
        yield from database.execute(f"{query} WHERE id = ?", (row[0] + 1,))
        raise


def _whole_records(stream: IO[bytes], in_chunk: bool) -> Iterator[Any]:
    watched = _Watched(stream)
    try:
        for record in StreamReader(cast(IO[bytes], watched), skip_magic=in_chunk, emit_chunks=True).records:
            if isinstance(record, Chunk) and not in_chunk:
                yield from _whole_records(BytesIO(_unpack(record)), in_chunk=True)
            elif not watched.ran_out:
                yield record
    except struct.error:
        if not in_chunk:  # a chunk has no footer, so it always ends this way
            raise


def _unpack(chunk: Chunk) -> bytes:
    """As much of a chunk as is there."""
    if chunk.compression == "zstd":
        return zstandard.ZstdDecompressor().decompressobj().decompress(chunk.data)
    if chunk.compression == "lz4":
        return lz4.frame.LZ4FrameDecompressor().decompress(chunk.data)
    return chunk.data
