"""Runs the benchmarks one after another, each in a process of its own: `make bench` and `make figures`."""

import os
import shlex
import subprocess
import sys

import click

# Each part is a module of this package, and its arguments.
SPEED = {
    "nodes": ["node_cpu"],
    "detections": ["detection_nodes"],
    "commands": ["commands"],
    "replay": ["replay_speed", "--minutes", "2", "--minutes", "20"],
    "engine": ["engine"],
    "api": ["api"],
    "particles": ["particles"],
    "toolbox": ["toolbox"],
    "tracking": ["tracking", "speed"],
    "survey": ["survey", "speed"],
    "targets": ["targets", "--scenes", "10", "--plain", "10"],
}
ACCURACY = {
    "accuracy": ["accuracy"],
    "coverage": ["coverage"],
    "honesty": ["honesty"],
    "finding": ["finding"],
    "textbook": ["textbook"],
    "tuning": ["tuning"],
    "spatial": ["spatial"],
    "flights": ["flights"],
    "outdoors": ["outdoors"],
    "mapping": ["mapping"],
    "survey": ["survey", "logs", "halls"],
    "tracking": ["tracking", "scores"],
    "targets": ["targets"],
}


def run(parts: dict[str, list[str]], names: tuple[str, ...]) -> None:
    """A part that fails is named at the end, and does not stop the others."""
    environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ}  # or idle threads spin, and count as CPU time
    failed = []
    for name in names or parts:
        module, *arguments = parts[name]
        command = ["-m", f"benchmarks.{module}", *arguments]
        print(f"\n## {name}: python {shlex.join(command)}\n", flush=True)
        if subprocess.run([sys.executable, *command], env=environment, check=False).returncode:
            failed.append(name)
    if failed:
        raise click.ClickException(f"These parts failed, for the reasons above: {', '.join(failed)}")


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("names", nargs=-1, type=click.Choice(list(SPEED)))
@click.option("--peer", envvar="PEER", metavar="COMMAND", help="Starts a peer node; see benchmarks.node_cpu --help.")
def bench(names: tuple[str, ...], peer: str | None) -> None:
    """Time every feature, or the parts named."""
    run(SPEED | {"nodes": [*SPEED["nodes"], "--peer", peer]} if peer else SPEED, names)


@main.command()
@click.argument("names", nargs=-1, type=click.Choice(list(ACCURACY)))
def figures(names: tuple[str, ...]) -> None:
    """Print every accuracy figure, or those of the parts named. The public logs need KBF_DATA."""
    run(ACCURACY, names)


if __name__ == "__main__":
    main()
