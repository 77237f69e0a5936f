"""Results whose text does not show who made them: our tracks look like ground truth, and our map like a survey's."""

from collections.abc import Mapping
from pathlib import Path

import click

from kbf_localization.io.atomic import check_writable
from kbf_localization.io.saved_map import write_with_backup


def save(texts: Mapping[Path, str]) -> None:
    """All of them or none. A file that held something else is kept under another name."""
    for path in texts:
        check_writable(path)
    for path, text in texts.items():
        if copy := write_with_backup(path, text):
            click.echo(f"The earlier {path} is now {copy}.")
