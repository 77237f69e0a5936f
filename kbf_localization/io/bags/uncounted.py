"""rosbags opens a `.db3` by indexing all its messages to count them, which takes about as long as reading them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


@contextmanager
def uncounted() -> Iterator[None]:
    """A `.db3` that rosbags opens in this block shows no messages until its end. `metadata.yaml` has the counts."""
    apsw = sys.modules.get("apsw")
    if apsw is None:  # a rosbags that reads SQLite in another way
        yield
        return
    opened: list[Any] = []
    checked: set[str] = set()

    def hide_messages(database: Any) -> None:
        if database.filename not in checked:  # damage must still show on opening, while the file can be salvaged
            database.execute("SELECT max(topic_id) FROM messages").fetchall()
            checked.add(database.filename)
        database.execute("CREATE TEMP VIEW messages AS SELECT * FROM main.messages LIMIT 0")
        opened.append(database)

    apsw.connection_hooks.append(hide_messages)
    try:
        yield
    finally:
        apsw.connection_hooks.remove(hide_messages)
    for database in opened:
        with suppress(apsw.ConnectionClosedError):
            database.execute("DROP VIEW temp.messages")
