"""`kbf convert`: a robot_localization parameter file as one of ours."""

from pathlib import Path

import click

from kbf_localization.cli.options import PATH
from kbf_localization.io.files.commented import commented_settings, comments
from kbf_localization.io.files.outputs import check_not_inputs, write_outputs
from kbf_localization.tools.convert.converter import convert_file


@click.command("convert")
@click.argument("source", type=PATH)
@click.option("--out", type=PATH, help="The new parameter file. Default: print it.")
@click.option("--node", "nodes", multiple=True, help="Convert only this node's section. May be repeated.")
def command(source: Path, out: Path | None, nodes: tuple[str, ...]) -> None:
    """Convert SOURCE, a robot_localization YAML file, and list what was changed or left behind."""
    check_not_inputs([out], [source])
    settings, remarks = convert_file(source, nodes)
    text = commented_settings(settings, remarks, "convert")
    if out:
        write_outputs({out: text}, "convert")
        listed = [f"{name}: {remark}" if name else remark for name in remarks for remark in remarks[name]]
        sensors = ", ".join(f"{sensor.name} ({sensor.kind})" for sensor in settings.sensors)
        text = f"{comments(listed, 0)}Wrote {out} with {sensors}.\n"
    click.echo(text, nl=False)
