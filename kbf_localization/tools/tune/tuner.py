"""Fits the first part of a drive, and tries the result on the rest."""

from dataclasses import dataclass, replace

from kbf_localization.errors import InputError
from kbf_localization.estimator.saved_state import noise_names
from kbf_localization.io.files.text import shown
from kbf_localization.runtime.recording import Drive, on_one_clock
from kbf_localization.settings.schema import Settings
from kbf_localization.tools.tune.delays import choose_reference, find_delays, with_delays
from kbf_localization.tools.tune.holdout import Holdout, try_out
from kbf_localization.tools.tune.levels import LearnedLevels, learned_levels
from kbf_localization.tools.tune.passes import Pass, Stretch, checkpoint

FITTED_SHARE = 0.7  # of the measurements
SHORTEST = 20.0  # s
FEWEST = 100  # measurements


@dataclass
class Tuning:
    """`learned` go by sensor. `fitted` and `held_out` are in seconds, and `unused` counts measurements."""

    settings: Settings
    learned: list[LearnedLevels]
    reference: str
    fitted: float
    held_out: float
    unused: int
    before: Holdout
    after: Holdout


def tune(drive: Drive, given: Settings, reference: str | None = None) -> Tuning:
    """The sensor named as the `reference` keeps its delay, and so the output stays on its clock."""
    names = [sensor.name for sensor in given.sensors]
    if reference is not None and reference not in names:
        raise InputError(f"there is no sensor {shown(reference)} for --reference. Give one of {', '.join(names)}.")
    drive, aligned = drive.with_datum(given), on_one_clock(drive.measurements, given)
    if len(aligned) < FEWEST or aligned[-1].received - aligned[0].received < SHORTEST:
        raise InputError(f"too little to tune on. Record at least {SHORTEST:.0f} s of driving, and better minutes.")
    if given.doubts_z_axis and try_out(drive, given, aligned, None).z_axis == "down":
        given = replace(given, z_axis="down")
    split = int(FITTED_SHARE * len(aligned))
    stretch, held_out = Stretch(drive, given, aligned.take(slice(split))), aligned.take(slice(split, None))

    free = _free_to_learn(given)
    first = stretch.run(free)
    if not any(each.pose for each in first.checkpoints):
        raise InputError("the pose was never found, so there is nothing to fit. `kbf replay` shows why.")
    pivot = _pivot(given, first)
    delays = find_delays(stretch, first, _with_noise(free, _learned(drive, free, first)), pivot)
    timed = with_delays(free, delays)
    # The second pass starts from the first's noise. Calibration starts afresh, or it would count the drive twice.
    last = stretch.run(_with_noise(timed, _learned(drive, free, stretch.run(timed))))
    learned = _learned(drive, free, last)

    chosen = choose_reference(given, delays, pivot) if reference is None else names.index(reference)
    if chosen != pivot and chosen not in delays:
        raise InputError(f"the delay of {reference} does not show in this bag. Choose another --reference.")
    delays[pivot] = given.sensors[pivot].delay
    shift = given.sensors[chosen].delay - delays[chosen]
    for number, found in enumerate(learned):
        if number not in delays:
            found.hidden.insert(0, "delay")
        elif number != chosen:
            found.values["delay"] = round(delays[number] + shift, 3) + 0.0
    tuned = replace(given, sensors=tuple(map(LearnedLevels.applied_to, learned, given.sensors)))
    site = replace(drive, landmarks=last.mapped or drive.landmarks)  # or the trial would be spent on mapping
    cold = (replace(each, initial_pose=None) for each in (given, tuned))  # the base has long left it
    before, after = (try_out(site, each, held_out, last.checkpoints[-1].pose) for each in cold)
    start, middle, end = (aligned[index].received for index in (0, split, -1))
    unused = len(drive.measurements) - len(aligned)
    return Tuning(tuned, learned, names[chosen], middle - start, end - middle, unused, before, after)


def _free_to_learn(settings: Settings) -> Settings:
    """The noise and calibration of a sensor are the same for every filter, and the EKF is the quickest."""
    sensors = (replace(sensor, learn=True, calibration=()) for sensor in settings.sensors)
    return replace(settings, filter="ekf", sensors=tuple(sensors))


def _pivot(settings: Settings, first: Pass) -> int:
    """The sensor that the filter times the others against: the odometry that leads, where there is one."""
    heard = first.fused.sum(axis=0) > 0

    def demerits(number: int) -> tuple[int, ...]:
        sensor, kind = settings.sensors[number], settings.sensors[number].traits
        return not heard[number], "vx" not in sensor.axes, not (kind.measures_speed or kind.gives_pose), kind.order

    return min(range(len(heard)), key=demerits)


def _learned(drive: Drive, free: Settings, result: Pass) -> list[LearnedLevels]:
    estimator = drive.localizer(free).estimator
    start = checkpoint(estimator)
    return [
        learned_levels(result, number, start, noise_names(sensor)) for number, sensor in enumerate(estimator.sensors)
    ]


def _with_noise(settings: Settings, learned: list[LearnedLevels]) -> Settings:
    """With the learned noise alone."""
    noise_only = (replace(found, calibration={}) for found in learned)
    return replace(settings, sensors=tuple(map(LearnedLevels.applied_to, noise_only, settings.sensors)))
