"""CPU time of a call or of a whole process. Rivals take turns, so that a busy machine slows them alike."""

import compileall
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

import kbf_localization

KBF = (sys.executable, "-c", "from kbf_localization.cli import main; main()")


def cpu_seconds(call: Callable[[], object]) -> float:
    """This process's and its children's."""
    before = _used()
    call()
    return _used() - before


def best_seconds(*calls: Callable[[], object], repeats: int = 3) -> list[float]:
    rounds = [[cpu_seconds(call) for call in calls] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def process(*command: object) -> Callable[[], object]:
    _compile_bytecode()
    return lambda: subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)


def print_header(*columns: str) -> None:
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: str | float) -> None:
    print("|", " | ".join(cell if isinstance(cell, str) else f"{cell:.2f}" for cell in cells), "|", flush=True)


def _used() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


@cache
def _compile_bytecode() -> None:
    """As installing does. A checkout has none where PYTHONDONTWRITEBYTECODE is set."""
    compileall.compile_dir(Path(kbf_localization.__file__).parent, quiet=1)
