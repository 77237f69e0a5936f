"""Results appear whole or not at all, and no other file is touched."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kbf_localization.errors import InputError


@contextmanager
def staged_folder(out: Path | str) -> Iterator[Path]:
    """Yield an empty folder whose files move into `out`, over their namesakes, if the block ends well."""
    with _staged(Path(out)) as stage:
        stage.mkdir()
        yield stage


def write_file(path: Path | str, text: str) -> None:
    with _staged(Path(path)) as stage, stage.open("w", encoding="utf-8", newline="") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file


def check_writable(path: Path) -> None:
    """Raise now what `write_file` would, so that a command with several results writes none of them."""
    with _scratch(path) as (stage, real):
        stage.touch()
        list(_moves(stage, real))


@contextmanager
def _staged(target: Path) -> Iterator[Path]:
    with _scratch(target) as (stage, real):
        yield stage
        moves = list(_moves(stage, real))  # every clash is found before anything moves
        real.parent.mkdir(parents=True, exist_ok=True)
        for source, destination in moves:
            if destination.exists():
                shutil.copymode(destination, source)
            source.replace(destination)


@contextmanager
def _scratch(target: Path) -> Iterator[tuple[Path, Path]]:
    """A free name to work under, and the target's real one."""
    try:
        real = target.resolve()
        # A rename is atomic only within one file system, so the work is done as near the target as can be.
        nearest = real if real.is_dir() else next(folder for folder in real.parents if folder.exists())
        if not nearest.is_dir():
            raise InputError(f"{target}: cannot be written: {nearest.name} is not a folder. Choose another place.")
        with tempfile.TemporaryDirectory(prefix=".kbf-", dir=nearest) as scratch:
            yield Path(scratch, "stage"), real
    except OSError as error:
        raise InputError(f"{target}: cannot be written: {error.strerror or error}. Choose another place.") from error


def _moves(source: Path, destination: Path) -> Iterator[tuple[Path, Path]]:
    if not destination.exists() or (source.is_file() and destination.is_file()):
        yield source, destination
    elif source.is_dir() and destination.is_dir():
        for entry in sorted(source.iterdir()):
            yield from _moves(entry, destination / entry.name)
    else:
        wanted = "folder" if source.is_dir() else "regular file"
        raise InputError(f"{destination}: exists and is not a {wanted}. Move it, or choose another place.")
