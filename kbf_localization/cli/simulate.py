"""`kbf simulate`: a scenario as a bag with ground truth."""

import shlex
from pathlib import Path

import click

from kbf_localization.simulation import SCENARIOS, simulate

LISTING = "\b\nScenarios:\n" + "\n".join(f"  {name:16}{scenario.about}" for name, scenario in SCENARIOS.items())


@click.command("simulate", epilog=LISTING)
@click.argument("scenario", type=click.Choice(list(SCENARIOS)), metavar="SCENARIO")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="The same seed gives the same drive.")
@click.option("--out", type=click.Path(path_type=Path), required=True, help="Folder for the bag and its files.")
def command(scenario: str, seed: int, out: Path) -> None:
    """Simulate a drive, and save it as bag/, params.yaml and landmarks.csv."""
    from kbf_localization.io.bag_writer import BAG, PARAMETERS, write_recording

    write_recording(simulate(SCENARIOS[scenario], seed), out)
    replay = ("kbf", "replay", out / BAG, "--params", out / PARAMETERS, "--out", out / "result")
    click.echo(f"Saved in {out}. Next: {shlex.join(map(str, replay))}")
