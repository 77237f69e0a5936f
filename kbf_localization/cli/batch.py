"""One job for each of many bags, on all cores. Each has a process of its own, so none can take another down."""

import io
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

from kbf_localization.cli.capped import cap, claim_blas
from kbf_localization.errors import InputError

Job = Callable[[Path, Path], dict[str, Any]]


class Outcome(NamedTuple):
    """What the job printed and its summary, or why it failed and None."""

    name: str
    text: str
    summary: dict[str, Any] | None


def run_batch(job: Job, bags: Sequence[Path], out: Path) -> Iterator[Outcome]:
    """Calls `job(bag, folder)`, with a folder under `out` for each bag. The outcomes come in the bags' order."""
    os.environ["PYTHONSAFEPATH"] = "1"  # or an uncompiled checkout in the working folder would hide this package
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["kbf_localization.cli.replay", "rosbags.rosbag2"])

    def isolated(name: str, bag: Path) -> Outcome:
        try:
            with ProcessPoolExecutor(1, context) as process:
                return Outcome(name, *process.submit(_captured, job, bag, out / name).result())
        except InputError as error:
            return Outcome(name, f"Error: {error}", None)
        except Exception as error:
            return Outcome(name, f"Error: {bag}: {error!r}. Run this bag alone to see more.", None)

    named = _named(bags)
    threads = ThreadPoolExecutor(os.cpu_count())
    try:
        yield from threads.map(isolated, named, named.values())
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for child in multiprocessing.active_children():
            child.terminate()


def _named(bags: Sequence[Path]) -> dict[str, Path]:
    """By their paths from the folder that holds them all, since many bags are just called `bag`."""
    paths = {Path(os.path.normpath(bag.absolute())): bag for bag in bags}  # a link keeps its own name
    home = os.path.commonpath([path.parent for path in paths])
    return {str(path.relative_to(home)): bag for path, bag in paths.items()}


def _captured(job: Job, bag: Path, out: Path) -> tuple[str, dict[str, Any]]:
    # Ctrl-C reaches this process through its parent alone, and so only once: unfinished files are cleared away.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if cap():
        claim_blas()
    with redirect_stdout(io.StringIO()) as text, redirect_stderr(text):
        summary = job(bag, out)
    return text.getvalue(), summary
