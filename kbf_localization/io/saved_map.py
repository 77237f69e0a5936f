"""Writes a map that was made while driving, and loses no file that was there before."""

from itertools import count
from pathlib import Path

from kbf_localization.errors import InputError
from kbf_localization.io.atomic import write_file
from kbf_localization.io.landmarks import dump_landmarks
from kbf_localization.models.landmarks import Landmarks


def save_map(path: Path, landmarks: Landmarks, own: str = "") -> Path | None:
    """Returns where the earlier file was copied, unless it held just this map or the text of the caller's `own`."""
    if path.suffix.lower() in (".yaml", ".yml"):
        raise InputError(f"{path}: a map is written as CSV. Give it a name that ends in .csv.")
    if not len(landmarks):
        raise InputError(f"{path}: not written, since no landmark is placed yet. Drive on, and through a turn.")
    return write_with_backup(path, dump_landmarks(landmarks), own)


def write_with_backup(path: Path, text: str, own: str = "") -> Path | None:
    copy = None
    try:
        if path.is_file() and (earlier := path.read_bytes()) not in (text.encode(), own.encode()):
            copy = next(each for k in count(1) if not (each := path.with_name(f"{path.name}.{k}.bak")).exists())
            copy.write_bytes(earlier)
    except OSError as error:
        raise InputError(f"{path}: cannot be backed up: {error.strerror or error}. Choose another place.") from error
    write_file(path, text)
    return copy
