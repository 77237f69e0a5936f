"""Runs a command under a cap on memory (`ulimit -v` or `-d`), so that it ends with a message if that is too low.

Python raises MemoryError, but the C libraries abort, crash, or ask again for ever.
"""

import mmap
import os
import resource
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

BLAS_ROOM = 300 << 20  # bytes for NumPy and SciPy, each with an OpenBLAS and its buffer
PR_SET_PDEATHSIG = 1
STOPS = (signal.SIGINT, signal.SIGTERM)


def cap() -> int | None:
    """In bytes."""
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=None)


def claim_blas() -> None:
    """OpenBLAS takes buffers as it loads and at its first use, and hangs if there is no room. So do both early."""
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    import numpy.linalg
    import scipy.linalg

    for library in numpy.linalg, scipy.linalg:
        library.cholesky([[2.0, 1.0], [1.0, 2.0]])


def run_capped(command: Callable[[], object], limit: int) -> NoReturn:
    """The command runs in a child, and this process stays to speak for it."""

    def give_up(cause: object) -> NoReturn:
        cure = "Raise `ulimit -v` and `ulimit -d`, or give it less at a time."
        sys.exit(f"Error: the command seems to be out of memory under a cap of {limit >> 20} MB ({cause}). {cure}")

    try:
        signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)  # until each process is ready for them
        child = os.fork()
        if child:
            for number in STOPS:
                signal.signal(number, lambda *_: os.kill(child, signal.SIGTERM))
        else:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # it comes through the parent, and so only once
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)
        if not child:
            mmap.mmap(-1, BLAS_ROOM, mmap.MAP_PRIVATE).close()
            import ctypes

            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
            claim_blas()
            command()
            sys.exit()
    except Exception as error:  # a library that cannot be loaded, or a thread that cannot start, has its own kind
        give_up(str(error).strip().rpartition("\n")[2] or type(error).__name__)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == -signal.SIGTERM:
        sys.exit("Aborted!")
    if status < 0:
        give_up(signal.strsignal(-status))
    sys.exit(status)
