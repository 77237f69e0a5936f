"""Error and coverage on every public log that has a truth, with default settings and no start pose."""

from collections.abc import Callable, Sequence
from functools import partial

import click
import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks import logs, outdoors, rig_logs, spatial_logs
from benchmarks.accuracy import Score, score, table
from benchmarks.spatial import online
from kbf_localization.records.estimate import Estimate
from kbf_localization.simulation.recording import Recording, positions_at

RATE = 20.0  # Hz
LOGS: dict[str, Callable[[], Recording]] = {
    **{name: lambda load=load: load().with_settings(initial_pose=None) for name, load in logs.LOGS.items()},
    **{name.removesuffix("-planar"): load for name, load in spatial_logs.LOGS.items() if "spatial" not in name},
    **rig_logs.LOGS,
    **{f"wifibot{run}": partial(outdoors.wifibot, run) for run in (1, 2)},  # with no map, these need a start pose
    "comma2k19": outdoors.comma2k19,
}
# The constants were chosen on these. The rest are reported apart.
CHOOSING = (
    *("plaza1", "mrclam6-1", "woods", "isas", "hanyang-A1"),
    *("iasl2", "starloc-2d", "hanyang-B4", "mrclam7-4", "wifibot1"),
)
SETTLING = dict.fromkeys(("isas", "iasl", "iasl2", "starloc-3d", "starloc-2d", "comma2k19"), 10.0)  # s; else 60
SETTLING |= {"wifibot1": 0.0, "wifibot2": 0.0}


def scored(name: str, recording: Recording, estimates: Sequence[Estimate]) -> Score:
    """In the plane. A truth that has a frame of its own is first laid on the estimate."""
    path = np.array([(each.stamp, *each.pose[:3]) for each in estimates])
    covariances = np.array([each.covariance for each in estimates])[:, [0, 1, 7]]
    truth = recording.truth[recording.truth[:, 0] <= path[-1, 0], :4].copy()
    settling = SETTLING.get(name, 60.0)
    if name in ("isas", "iasl"):
        late = truth[:, 0] >= truth[0, 0] + settling
        found, true = positions_at(truth[late, 0], path), truth[:, 1:] - truth[late, 1:].mean(axis=0)
        if name == "isas":
            true = Rotation.align_vectors(found - found.mean(axis=0), true[late])[0].apply(true)
        truth[:, 1:] = true + found.mean(axis=0)
    return score(np.column_stack([path[:, :3], covariances]), truth, settling)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(LOGS)))
@click.option("--filter", "filters", multiple=True, default=("ekf", "ukf"), show_default=True)
def main(names: tuple[str, ...], filters: tuple[str, ...]) -> None:
    rows = {}
    for name in sorted(names or LOGS, key=lambda name: name not in CHOOSING):
        recording = LOGS[name]()
        scores = [scored(name, recording, online(recording.with_settings(filter=each), RATE)) for each in filters]
        rows[name] = ["yes" if name in CHOOSING else "no", *map(str, scores)]
    click.echo(table(["Chose the constants", *filters], rows), nl=False)


if __name__ == "__main__":
    main()
