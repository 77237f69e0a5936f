"""Bags of every form as one stream of serialized messages. The bag is never changed."""

import heapq
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.errors import InputError
from kbf_localization.io.bags.scanning import read_in_order
from kbf_localization.records.diagnostics import Diagnostic

STORAGE_FILE = re.compile(r".*\.(db3|mcap|bag)(\.zstd)?")
HOW_TO_GET_ROSBAGS = (
    "Bags need the Python packages rosbags and mcap, which apt does not have. Get them with\n"
    "  python3 -m venv --system-site-packages ~/kbf-venv && ~/kbf-venv/bin/pip install rosbags mcap\n"
    "and run this command with ~/kbf-venv/bin/python in front of the path of kbf."
)


@dataclass
class Topic:
    """`definition` is the bag's own text of the type, in `.msg` form or IDL; empty where it has none."""

    type: str
    definition: str
    is_idl: bool
    ros1: bool
    count: int = 0


class Bag:
    """A ROS 2 bag folder, with or without `metadata.yaml`, or one `.db3`, `.mcap` or ROS 1 `.bag` file.

    Names in `topics` start with a slash. `findings` say what is damaged.
    """

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.topics: dict[str, Topic] = {}
        self.findings: list[Diagnostic] = []
        self._readers: list[Any] = []
        self._stack = ExitStack()
        self._salvaged = False

    def __enter__(self) -> "Bag":
        with self._stack, self._explained():
            self._open()
            self._list_topics()
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def messages(self, topics: Iterable[str]) -> Iterator[tuple[str, float, bytes]]:
        """Topic, time of receipt in seconds, and bytes, in order of receipt."""
        names = {}
        streams = []
        wanted = set(topics)
        for reader in self._readers:
            chosen = [each for each in reader.connections if self._carries(each, wanted)]
            names.update({each.topic: absolute(each.topic) for each in chosen})
            if chosen:
                streams.append(read_in_order(reader, chosen))
        with self._explained():
            stream = streams[0] if len(streams) == 1 else heapq.merge(*streams, key=itemgetter(1))
            for connection, nanoseconds, data in stream:
                yield names[connection.topic], nanoseconds / 1_000_000_000, data

    def _carries(self, connection: Any, topics: set[str]) -> bool:
        name = absolute(connection.topic)
        return name in topics and connection.msgtype == self.topics[name].type

    def _open(self) -> None:
        if not self.path.exists():
            raise InputError(f"{self.path}: no such file or folder. Give a bag folder, or a .db3, .mcap or .bag file.")
        path = self.path.parent if self.path.name == "metadata.yaml" else self.path
        refusal = None
        if (path / "metadata.yaml").is_file() and not any(map(_logs_of, path.glob("*.db3"))):
            try:
                self._open_with_rosbags(path)
                return
            except Exception as error:  # the storage files may well be readable without it
                refusal = error
        files = [file for file in (path.iterdir() if path.is_dir() else [path]) if STORAGE_FILE.fullmatch(file.name)]
        if not files:
            inner = "".join(f" Did you mean {file.parent}?" for file in sorted(path.glob("*/metadata.yaml"))[:1])
            raise InputError(f"{self.path}: not a bag. Give a bag folder, or a .db3, .mcap or .bag file.{inner}")
        # By length first, so that part 10 follows part 9.
        for file in sorted(files, key=lambda file: (len(file.name.removesuffix(".zstd")), file.name)):
            if file.suffix != ".zstd":
                self._open_file(file)
            elif file.with_suffix("") not in files:
                self._open_file(self._decompressed(file))
        if refusal and not self._salvaged:
            self.findings.append(diagnose("bad_metadata", "bag", path=path, refusal=refusal))

    def _open_file(self, file: Path) -> None:
        if self.path.is_dir() and not file.stat().st_size:
            self.findings.append(diagnose("cut.empty", "bag", file=file.name))
            return
        if _logs_of(file):  # rosbags would pass over what they hold
            self._salvage(file)
            return
        try:
            self._open_with_rosbags(file)
        except Exception:
            if file.suffix == ".bag" or not (self._salvage(file) or len(self._readers) > 1):
                raise

    def _salvage(self, file: Path) -> bool:
        """Whether it has any topic."""
        from kbf_localization.io.bags.recovery import RecoveredDb3, RecoveredMcap

        salvaged = (
            RecoveredMcap(file) if file.suffix == ".mcap" else RecoveredDb3(file, _logs_of(file), self._scratch())
        )
        self._readers.append(salvaged)
        self._salvaged = True
        if salvaged.is_cut:
            count = sum(connection.msgcount for connection in salvaged.connections)
            self.findings.append(diagnose("cut.short", "bag", file=file.name, end=salvaged.end_time / 1e9, count=count))
        return bool(salvaged.connections)

    def _open_with_rosbags(self, path: Path) -> None:
        if path.suffix == ".bag" and path.is_file():
            from rosbags import rosbag1

            self._readers.append(self._stack.enter_context(rosbag1.Reader(path)))
            return
        from rosbags import rosbag2

        self._readers.append(self._stack.enter_context(rosbag2.Reader(path)))

    def _scratch(self) -> Path:
        return Path(self._stack.enter_context(TemporaryDirectory()))

    def _decompressed(self, file: Path) -> Path:
        import zstandard

        plain = self._scratch() / file.stem
        with file.open("rb") as source, plain.open("wb") as target:
            zstandard.ZstdDecompressor().copy_stream(source, target)
        return plain

    def _list_topics(self) -> None:
        for reader in self._readers:
            for connection in reader.connections:
                form, text = connection.msgdef
                ros1 = not hasattr(connection.ext, "serialization_format")
                new = Topic(connection.msgtype, text if form.name != "NONE" else "", form.name == "IDL", ros1)
                name = absolute(connection.topic)
                if name not in self.topics or not self.topics[name].count:
                    self.topics[name] = new
                if self.topics[name].type == new.type:
                    self.topics[name].count += connection.msgcount
                elif connection.msgcount:
                    kept = self.topics[name].type
                    self.findings.append(diagnose("two_types", "bag", topic=name, kept=kept, skipped=new.type))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (InputError, MemoryError):
            raise
        except ImportError:
            raise InputError(HOW_TO_GET_ROSBAGS) from None
        except Exception as error:  # on a damaged file the libraries raise errors of every kind
            cause = str(error).rstrip(".")[:300] or type(error).__name__
            cure = "Check that it was copied whole; `ros2 bag reindex` or `rosbag reindex` may repair it."
            raise InputError(f"{self.path}: cannot be read as a bag: {cause}. {cure}") from error


def _logs_of(file: Path) -> list[Path]:
    """What SQLite leaves beside a database that was not closed."""
    logs = Path(f"{file}-wal"), Path(f"{file}-journal")
    return [log for log in logs if log.is_file() and log.stat().st_size]


def absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")
