"""Files are made in a hidden folder and then renamed, so that they appear whole or not at all."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kbf_localization.errors import InputError

PREFIX, STAGE, LOCK = ".kbf-", "stage", "lock"


def write_file(path: Path | str, text: str) -> None:
    """Replaces whatever file is there, so it is for a program's own state. Results go through `outputs`."""
    with staged_file(Path(path), text) as (source, destination):
        check_kind(destination, is_folder=False)
        move(source, destination)


@contextmanager
def staged_file(path: Path, text: str) -> Iterator[tuple[Path, Path]]:
    """A hidden file that holds the text, and where it belongs once links are followed."""
    with staging(path) as stage, (stage / "file").open("w", encoding="utf-8", newline="") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        yield stage / "file", path.resolve() if path.is_symlink() else path


@contextmanager
def staging(target: Path) -> Iterator[Path]:
    """An empty folder to work in, which is gone afterwards."""
    try:
        real = target.resolve()
        # A rename is atomic only within one file system, so the work is done as near the target as can be.
        nearest = real if real.is_dir() else next(folder for folder in real.parents if folder.exists())
        if not nearest.is_dir():
            raise InputError(f"{target}: cannot be written: {nearest.name} is not a folder. Choose another place.")
        for folder in nearest, *nearest.parents:  # fewer of them may have existed when a command was killed
            _clear_abandoned(folder)
        scratch = tempfile.TemporaryDirectory(prefix=PREFIX, dir=nearest, ignore_cleanup_errors=True)
        with scratch, _locked(Path(scratch.name)):
            stage = Path(scratch.name, STAGE)
            stage.mkdir()  # only under the lock, since it is what `_clear_abandoned` looks for
            yield stage
    except OSError as error:
        raise InputError(f"{target}: cannot be written: {error.strerror or error}. Choose another place.") from error


def check_kind(destination: Path, is_folder: bool) -> None:
    if destination.exists() and not (destination.is_dir() if is_folder else destination.is_file()):
        wanted = "folder" if is_folder else "regular file"
        raise InputError(f"{destination}: exists and is not a {wanted}. Move it, or choose another place.")


def move(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    if destination.exists():
        shutil.copymode(destination, source)
    source.replace(destination)


@contextmanager
def _locked(scratch: Path) -> Iterator[None]:
    """The kernel lets go of the lock however its process ends."""
    with (scratch / LOCK).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def _clear_abandoned(folder: Path) -> None:
    for scratch in folder.glob(f"{PREFIX}*"):
        with suppress(OSError):  # it is in use, or another user's
            if (scratch / STAGE).exists():
                with _locked(scratch):
                    shutil.rmtree(scratch)
