"""`kbf demo`: everything at once, with nothing to prepare."""

from pathlib import Path

import click

from kbf_localization.cli.replay import run_replay
from kbf_localization.io.bag_writer import BAG, PARAMETERS, write_recording
from kbf_localization.io.parameters.load import load_settings
from kbf_localization.simulation import SCENARIOS, simulate


@click.command("demo")
@click.option(
    "--out", type=click.Path(path_type=Path), default="out/demo", show_default=True, help="Folder for the results."
)
def command(out: Path) -> None:
    """Simulate a drive through a hall, replay it, print the scores and write the report."""
    scenario, inputs = SCENARIOS["hall"], out / "hall"
    click.echo(f"Simulating into {inputs}. {scenario.about}")
    write_recording(simulate(scenario), inputs)
    run_replay(inputs / BAG, load_settings(inputs / PARAMETERS), out)
