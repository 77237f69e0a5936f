"""Odometry, gyro and GNSS on public logs, beside plain integration and the raw fixes. Default settings throughout."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import click
import numpy as np
from pyproj import Transformer
from transforms3d.euler import euler2mat

from benchmarks.accuracy import table
from benchmarks.logs import AT_BASE, data_file
from benchmarks.spatial import online
from kbf_localization.core.arrays import Array
from kbf_localization.errors import InputError
from kbf_localization.io.bags.reader import Bag
from kbf_localization.maps.geodetic import Earth
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.measurement import ANGULAR, LINEAR, POSITION, Measurement
from kbf_localization.runtime.pipeline import Pipeline
from kbf_localization.runtime.replay import connect
from kbf_localization.settings.schema import SensorSettings, Settings
from kbf_localization.simulation.recording import Recording, in_arrival_order, planar_truth, to_measurements

WHEELS, GYRO, RECEIVER = range(3)
OUTAGE = (150.0, 210.0)  # s into the Husky's drive
UBLOX_DELAY = 0.08  # s


@cache
def husky() -> Recording:
    """A Husky in a car park, with its GPS track as the truth. Moore, Charles River Analytics, BSD."""
    settings = _settings((0.0, -0.3, 0.52, np.pi / 2, 0.0, -np.pi / 2), "husky_velocity_controller/odom", "imu/data")
    pipeline, measurements = Pipeline(settings, Landmarks()), list[Measurement]()
    pipeline.take_measurement = measurements.append
    with Bag(data_file("husky/test1.bag")) as bag:
        feeds, _ = connect(pipeline, bag)
        for topic, received, data in bag.messages(feeds):
            feeds[topic](data, received)
    track = fixes(Recording(settings, Landmarks(), measurements, np.empty(0)))
    return Recording(settings, Landmarks(), measurements, planar_truth(track[:, 0], track[:, 1:]))


def wifibot(run: int) -> Recording:
    """A small robot under motion capture. Brossard, Barrau and Bonnabel, MINES ParisTech, BSD-3."""
    t, gyro, vx, vy, heading, x, y = np.loadtxt(data_file(f"wifibot/wifibot{run}.txt"), skiprows=1).T
    measurements = in_arrival_order(_rates(WHEELS, t, LINEAR, [vx, vy]), _rates(GYRO, t, ANGULAR + 2, [gyro]))
    recording = Recording(_settings(AT_BASE), Landmarks(), measurements, planar_truth(t, np.c_[x, y, heading]))
    return without_gnss(_without_wheel_turns(recording)).with_settings(initial_pose=(x[0], y[0], heading[0]))


def comma2k19(delay: float = 0.0) -> Recording:
    """A minute of motorway with a u-blox receiver. Schafer, Santana, Haden and Biasini, comma.ai, MIT."""

    def log(name: str) -> tuple[Array, Array]:
        t, value = (np.load(data_file(f"comma2k19/processed_log/{name}/{part}")) for part in ("t", "value"))
        return t.ravel(), value

    (wheel_t, wheels), (gyro_t, gyro) = log("CAN/wheel_speed"), log("IMU/gyro_uncalibrated")
    fix_t, fix = log("GNSS/live_gnss_ublox")
    measurements = in_arrival_order(
        _rates(WHEELS, wheel_t, LINEAR, [wheels.mean(axis=1)]),
        _rates(GYRO, gyro_t, ANGULAR, gyro.T),
        _rates(RECEIVER, fix_t, POSITION, fix.T[[0, 1, 4]]),
    )
    t, centred = (np.load(data_file(f"comma2k19/global_pose/frame_{part}")) for part in ("times", "positions"))
    earth = Earth(fix[0, [0, 1, 4]].tolist())
    true = [earth.to_map(*each) for each in Transformer.from_crs("EPSG:4978", "EPSG:4979").itransform(centred)]
    settings = _settings((0.0, 0.0, 0.0, np.pi, 0.0, 0.0), delay=delay)
    return _without_wheel_turns(Recording(settings, Landmarks(), measurements, planar_truth(t, np.array(true)[:, :2])))


def without_gnss(recording: Recording) -> Recording:
    kept = replace(recording, measurements=[each for each in recording.measurements if each.sensor != RECEIVER])
    return kept.with_settings(sensors=recording.settings.sensors[:RECEIVER])


def with_outage(recording: Recording, start: float, end: float) -> Recording:
    first = recording.measurements[0].received
    heard = [m for m in recording.measurements if m.sensor != RECEIVER or not start <= m.received - first < end]
    return replace(recording, measurements=heard)


def fixes(recording: Recording) -> Array:
    """Rows of t x y, about the first fix."""
    earth, delay = Earth(), recording.settings.sensors[RECEIVER].delay
    own = (each for each in recording.measurements if each.sensor == RECEIVER)
    return np.array([(each.stamp - delay, *earth.to_map(*each.values[POSITION : POSITION + 3])[:2]) for each in own])


def filtered(recording: Recording) -> Array:
    """Rows of t x y, as they were published."""
    return np.array([(each.stamp, *each.pose[:2]) for each in online(recording, 50.0)])


def integrated(recording: Recording, trapezoid: bool = False) -> Array:
    """Rows of t x y from the wheels' speeds and the gyro's yaw rate, each the mean since the reading before.

    By the `trapezoid` rule the gyro's readings are samples instead, as the filter takes them.
    """
    wheels, gyro = (
        np.array([(each.stamp, *each.values[:6]) for each in recording.measurements if each.sensor == sensor])
        for sensor in (WHEELS, GYRO)
    )
    x, y, yaw = recording.settings.initial_pose or (0.0, 0.0, 0.0)
    up = euler2mat(*(recording.settings.sensors[GYRO].mount or AT_BASE)[3:])[2]
    rates = gyro[:, 4:] @ up
    rates = (rates + np.r_[rates[0], rates[:-1]]) / 2 if trapezoid else rates
    turned = np.cumsum(rates * np.diff(gyro[:, 0], prepend=gyro[0, 0]))
    intervals = np.diff(wheels[:, 0], prepend=wheels[0, 0])
    headings = yaw + np.interp(wheels[:, 0] - intervals / 2, gyro[:, 0], turned)
    path = complex(x, y) + np.cumsum((wheels[:, 1] + 1j * wheels[:, 2]) * intervals * np.exp(1j * headings))
    return np.column_stack([wheels[:, 0], path.real, path.imag])


def errors(rows: Array, recording: Recording, aligned: bool = False) -> tuple[Array, Array]:
    """The truth's stamps that the rows span, and the distance at each, after a rigid fit if `aligned`."""
    truth = recording.truth[(recording.truth[:, 0] >= rows[0, 0]) & (recording.truth[:, 0] <= rows[-1, 0])]
    path, true = np.interp(truth[:, 0], rows[:, 0], rows[:, 1] + 1j * rows[:, 2]), truth[:, 1] + 1j * truth[:, 2]
    if aligned:
        path, true = path - path.mean(), true - true.mean()
        path = path * np.exp(1j * np.angle(np.vdot(path, true)))
    return truth[:, 0], np.abs(path - true)


def rmse(rows: Array, recording: Recording, aligned: bool = False) -> float:
    return float(np.sqrt(np.mean(errors(rows, recording, aligned)[1] ** 2)))


def outage(filter: str = "ekf") -> tuple[float, float]:
    """The Husky's largest distance from the GPS track in the outage, and its RMSE from 5 s after it."""
    recording = with_outage(husky(), *OUTAGE).with_settings(filter=filter)
    stamps, distances = errors(filtered(recording), recording)
    elapsed = stamps - recording.measurements[0].stamp
    during, after = distances[(elapsed > OUTAGE[0]) & (elapsed < OUTAGE[1])], distances[elapsed > OUTAGE[1] + 5.0]
    return float(during.max()), float(np.sqrt(np.mean(after**2)))


def comparisons(filter: str = "ekf") -> dict[str, tuple[float, float]]:
    """The filter's RMSE, and that of plain integration or of the raw fixes."""
    cases: dict[str, tuple[Recording, Callable[[Recording], Array], bool]] = {}
    cases["Husky, GPS held out, aligned"] = (without_gnss(husky()), integrated, True)
    for run in (1, 2):
        cases[f"Wifibot {run}"] = (wifibot(run), integrated, False)
        cases[f"Wifibot {run}, beside the trapezoid rule"] = (wifibot(run), partial(integrated, trapezoid=True), False)
    cases |= {f"comma2k19, delay: {delay:g}": (comma2k19(delay), fixes, False) for delay in (0.0, UBLOX_DELAY)}
    return {
        name: (rmse(filtered(log.with_settings(filter=filter)), log, aligned), rmse(plain(log), log, aligned))
        for name, (log, plain, aligned) in cases.items()
    }


def _settings(imu_mount: tuple[float, ...], odom: str = "odom", imu: str = "imu", delay: float = 0.0) -> Settings:
    return Settings(
        sensors=(
            SensorSettings(name="wheels", kind="odometry", topic=odom, mount=AT_BASE),
            SensorSettings(name="imu", kind="imu", topic=imu, mount=imu_mount),
            SensorSettings(name="gps", kind="gnss", topic="fix", mount=AT_BASE, delay=delay),
        )
    )


def _without_wheel_turns(recording: Recording) -> Recording:
    wheels, *others = recording.settings.sensors
    return recording.with_settings(sensors=(replace(wheels, use=("vx", "vy")), *others))


def _rates(sensor: int, stamps: Array, first: int, columns: Sequence[Array] | Array) -> list[Measurement]:
    values = np.zeros((len(stamps), max(first + len(columns), 6)))
    values[:, first : first + len(columns)] = np.transpose(columns)
    return to_measurements(sensor, stamps, stamps, values, [0.0] * values.shape[1])


@click.command(help=__doc__)
@click.option("--filter", default="ekf", type=click.Choice(["ekf", "ukf", "particle"]))
def main(filter: str) -> None:
    try:
        rows = {name: [f"{figure:.3f}" for figure in pair] for name, pair in comparisons(filter).items()}
    except InputError as error:
        raise click.ClickException(str(error)) from None
    click.echo(table([filter, "plain integration, or raw fixes"], rows))
    click.echo("\nHusky with a 60 s outage: at most {:.2f} m off in it, RMSE {:.2f} m after.".format(*outage(filter)))


if __name__ == "__main__":
    main()
