"""The one rule for results: an author replaces only its own unedited output. Anything else is kept as NAME.N.bak.

An author is a command, or one run of a node. It knows its output by the checksums in the folder's ledger, so
a ledger that is lost or damaged costs a spare copy and never a file.
"""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import count, product
from pathlib import Path

from kbf_localization.errors import InputError
from kbf_localization.io.files.atomic import check_kind, move, staged_file, staging, write_file

LEDGER = ".kbf_outputs"
Tell = Callable[[str], object]


@contextmanager
def output_folder(out: Path, author: str, tell: Tell = print) -> Iterator[Path]:
    """Yield an empty folder whose entries move into `out` if the block ends well. A folder among them moves whole."""
    with staging(out) as stage:
        yield stage
        _deliver([(entry, out / entry.name) for entry in sorted(stage.iterdir())], author, tell)


def write_outputs(texts: Mapping[Path, str], author: str, tell: Tell = print) -> None:
    """All of them or none."""
    with ExitStack() as stack:
        _deliver([stack.enter_context(staged_file(path, text)) for path, text in texts.items()], author, tell)


def check_not_inputs(outputs: Iterable[Path | None], inputs: Iterable[Path | str | None]) -> None:
    """Were an input moved aside, the same command would give another result next time."""
    for output, source in product(filter(None, outputs), inputs):
        if is_same_file(output, source):
            raise InputError(f"{output}: is an input, and is not written over. Choose another place for the result.")


def is_same_file(path: Path, other: Path | str | None) -> bool:
    with suppress(OSError):
        return other is not None and path.samefile(other)
    return False


def is_unedited(path: Path, author: str) -> bool:
    return _entry(path, path.name, author) in _ledger(path.parent)


def _deliver(moves: list[tuple[Path, Path]], author: str, tell: Tell) -> None:
    for source, destination in moves:  # every clash is found before anything moves
        check_kind(destination, source.is_dir())
    entries, notes = [_entry(source, destination.name, author) for source, destination in moves], []
    try:
        for (source, destination), entry in zip(moves, entries, strict=True):
            if os.path.lexists(destination):
                if _entry(destination, destination.name, author) not in (entry, *_ledger(destination.parent)):
                    if destination.exists():
                        shutil.copymode(destination, source)
                    notes.append(f"The earlier {destination} is now {_keep(destination)}.")
                elif destination.is_dir():
                    shutil.rmtree(destination)
            move(source, destination)
            _record(destination, entry)
    finally:  # only now, since a closed pipe must not stop the files half way
        for note in notes:
            tell(note)


def _keep(path: Path) -> Path:
    """Creating the new name first claims it, even against a command that runs at the same time."""
    is_folder = path.is_dir() and not path.is_symlink()
    names = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    while True:
        with suppress(FileExistsError):
            kept = next(names)
            (kept.mkdir if is_folder else kept.touch)(exist_ok=False)
            return path.replace(kept)


def _entry(path: Path, name: str, author: str) -> str:
    """A line of the ledger."""
    return f"{_checksum(path)}\t{author}\t{name!a}"


def _checksum(path: Path) -> str:
    """Empty for what cannot be a result, such as a link."""
    if path.is_symlink() or not os.access(path, os.R_OK):
        return ""
    digest = hashlib.sha256()
    if path.is_dir():
        digest.update(ascii(sorted((each.name, _checksum(each)) for each in path.iterdir())).encode())
    elif path.is_file():
        with path.open("rb") as file:
            while block := file.read(1 << 18):
                digest.update(block)
    return digest.hexdigest()


def _ledger(folder: Path) -> list[str]:
    try:
        return (folder / LEDGER).read_text(encoding="ascii", errors="ignore").splitlines()
    except OSError:
        return []


def _record(path: Path, entry: str) -> None:
    others = [line for line in _ledger(path.parent) if not line.endswith(f"\t{path.name!a}")]
    with suppress(InputError):  # in a shared folder, the ledger may be another user's
        write_file(path.parent / LEDGER, "\n".join([*others, entry, ""]))
