"""`kbf`, one thin file a command."""

import atexit
import gc
import importlib
import os
import signal
from functools import partial
from typing import Any

import click

from kbf_localization.cli.capped import cap, run_capped
from kbf_localization.errors import InputError

# Each command is the function `command` in the module of its name, imported only when it runs.
COMMANDS = {
    "check": "List the sensors in a bag or a parameter file, and what is wrong with them.",
    "convert": "Turn a robot_localization parameter file into one of ours.",
    "demo": "Simulate a drive, replay it and write the report.",
    "replay": "Run bags through the filter.",
    "simulate": "Save a simulated drive as a bag with ground truth.",
    "survey": "Measure the landmarks from a drive, or check a file of them.",
    "targets": "Count and place fixed targets from noisy detections.",
    "track": "Follow the objects in a file of detections.",
    "tune": "Find noise, calibration and delays from a bag.",
}
OUT_OF_MEMORY = "out of memory. Raise the cap, if `ulimit -v` or `-d` sets one, or give the command less at a time."


class LazyGroup(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        command, limit = partial(self.main, *args, **kwargs), cap()
        return command() if limit is None else run_capped(command, limit)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(sorted(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # before NumPy loads: idle threads spin
        gc.set_threshold(100_000)  # a command makes many objects and few cycles
        atexit.register(gc.freeze)  # spares one last walk over them all
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException(OUT_OF_MEMORY) from None


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """Localize a robot from IMU, wheel odometry and ranges to landmarks."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that unfinished files are cleared away
