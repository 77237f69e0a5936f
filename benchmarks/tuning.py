"""Measures `kbf tune`: what it recovers in simulation, how long it takes, and what it does to the public logs."""

import resource
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import click

from benchmarks import accuracy, logs
from kbf_localization.io.bag_writer import BAG, PARAMETERS, write_recording
from kbf_localization.io.parameters.load import load_settings
from kbf_localization.settings.schema import Settings
from kbf_localization.simulation import Recording, Scenario, simulate

UNTOLD = Scenario(duration=300.0, covariances=False, delays_given=False)
LOUD = {"gyro_noise": 0.015, "speed_noise": 0.06, "yaw_rate_noise": 0.09, "range_noise": 0.3, "bearing_noise": 0.06}
QUIET = {name: level / 10 for name, level in LOUD.items()}
CASES = {
    "late ranges, 20 min": replace(UNTOLD, duration=1200.0, range_delay=0.3, imu_delay=0.04),
    "late wheels": replace(UNTOLD, odometry_delay=0.25),
    "late IMU, loud": replace(UNTOLD, imu_delay=0.3, range_delay=0.1, bearings=True, **LOUD),
    "early IMU, quiet": replace(UNTOLD, imu_delay=-0.15, range_delay=0.05, bearings=True, **QUIET),
    "early ranges, blocked": replace(UNTOLD, range_delay=-0.2, blocked=0.3),
}


def noise_ratios(scenario: Scenario, settings: Settings) -> dict[str, float]:
    """Each white noise that was found, over the true one."""
    by_kind = {sensor.kind: sensor for sensor in settings.sensors}
    found = {
        "speed_noise": by_kind["odometry"].stddev,
        "yaw_rate_noise": by_kind["odometry"].yaw_rate_stddev,
        "gyro_noise": by_kind["imu"].stddev,
        "range_noise": by_kind["range"].stddev,
    } | ({"bearing_noise": by_kind["range"].bearing_stddev} if scenario.bearings else {})
    return {name: (level or 0.0) / getattr(scenario, name) for name, level in found.items()}


def delay_errors(scenario: Scenario, settings: Settings) -> dict[str, float]:
    """The error of the IMU's and the ranges' delay, each taken from the odometry's."""
    errors = {sensor.kind: sensor.delay - getattr(scenario, f"{sensor.kind}_delay") for sensor in settings.sensors}
    return {kind: errors[kind] - errors["odometry"] for kind in ("imu", "range")}


def tuned(recording: Recording, folder: Path) -> tuple[Settings, float]:
    """What the real command writes, and the CPU seconds that it takes."""
    write_recording(recording, folder)
    out, start = folder / "tuned.yaml", resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [Path(sys.executable).with_name("kbf"), "tune", folder / BAG, "--params", folder / PARAMETERS]
    (folder / "tune.txt").write_bytes(subprocess.check_output([*command, "--out", out]))
    end = resource.getrusage(resource.RUSAGE_CHILDREN)
    return load_settings(out), end.ru_utime + end.ru_stime - start.ru_utime - start.ru_stime


def simulated(out: Path) -> None:
    click.echo(
        "| Drive | Noise found / true | IMU delay error, ms | Range delay error, ms | CPU, s |\n|---|---|---|---|---|"
    )
    for seed, (name, scenario) in enumerate(CASES.items()):
        settings, seconds = tuned(simulate(scenario, seed), out / f"simulated-{seed}")
        ratios = noise_ratios(scenario, settings).values()
        errors = " | ".join(f"{1000 * error:+.0f}" for error in delay_errors(scenario, settings).values())
        click.echo(f"| {name} | {min(ratios):.2f} to {max(ratios):.2f} | {errors} | {seconds:.0f} |")


def real(out: Path) -> None:
    click.echo(
        "| Log | RMSE before, m | after | change | In the 95% ellipse before | after |\n|---|---|---|---|---|---|"
    )
    for name, read in logs.LOGS.items():
        recording = read().with_settings(initial_pose=None)
        settings, _ = tuned(recording, out / name)
        both = (recording, replace(recording, settings=settings))
        old, new = (accuracy.replay(each, out / name, "ekf") for each in both)
        errors = f"{old.rmse:.3f} | {new.rmse:.3f} | {new.rmse / old.rmse - 1:+.1%}"
        click.echo(f"| {name} | {errors} | {old.coverage:.0%} | {new.coverage:.0%} |")


PARTS = {"simulated": simulated, "real": real}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--out", type=click.Path(path_type=Path), default="out/tuning", show_default=True)
def main(parts: tuple[str, ...], out: Path) -> None:
    for part in parts or PARTS:
        PARTS[part](out)


if __name__ == "__main__":
    main()
