"""One axis of a sensor that reports speeds or turn rates."""

import cython
from cython.cimports.libc.math import INFINITY, sqrt

from kbf_localization.core.noise_estimation import Noise
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.knobs import K
from kbf_localization.models.measurement.rate import Rate
from kbf_localization.sensors.base import Sensor
from kbf_localization.sensors.rates.gyro_check import GyroOdometryCheck
from kbf_localization.sensors.rates.statistics import RateStatistics

if not cython.compiled:
    from kbf_localization.core.model import FIXED
    from kbf_localization.models.measurement.rate import RATE_BIAS, RATE_SCALE, RATE_VEER, TRAVEL
    from kbf_localization.process.base import FORCE_AXIS, YAW_AXIS
    from kbf_localization.sensors.base import stated

AXIS_NAMES = ("vx", "vy", "vz", "vroll", "vpitch", "vyaw", "ax", "ay", "az")
CLASH = 4.0**2  # squared standard deviations
AGILE = ((150.0, 4.0), (50.0, 25.0), (200.0, 5000.0))  # the limit and nimbleness of a speed, a turn rate and a force
SKEW = 0.015  # s by which two sensors' clocks and smoothing may differ with neither at fault
REST_VARIANCE = 1e-9
USUAL_VEER = 0.005  # rad/m
STRAIGHT, DIFFERENCE_TIME = 0.05, 15.0  # rad/s, s
BRIEF_CLASH = 0.4  # s by which a gyro may feel a start before the wheels show it
SHORTEST_INTERVAL = 1e-4  # s


class RateAxis:
    """Fuses each reading as the mean rate since the one before. Its variance is

        white × jitter + (per_metre × speed + per_radian × turn rate) / interval

    The jitter is measured on the readings themselves. How much of it adds up to drift, and how much the wheels slip
    with distance and with turning, are learned from the other sensors. An IMU has no speed, and counts seconds for
    metres.
    """

    heard: bool
    held: bool
    primary: bool
    has_say: bool
    difference: float
    given_variance: float
    stated_variance: float

    def __init__(self, sensor: Sensor, axis: int, rank: int, gyro: bool, defines_units: bool) -> None:
        self.sensor = sensor
        self.motion = sensor.motion
        self.axis = axis
        self.rank = rank
        self.gyro = gyro
        self.travel = self.motion.add_travel(axis)
        self.model = Rate()
        self.scale = self.veer = FIXED
        self.gyro_check: GyroOdometryCheck | None = None
        self.clashes = 0
        self.clashed_at = -INFINITY
        angular, force, name = 3 <= axis < FORCE_AXIS, axis >= FORCE_AXIS, AXIS_NAMES[axis]
        self.default_variance = 1e-2 if force else 1e-4 if gyro or axis in (1, 2) else 1e-3
        self.statistics = RateStatistics(self.default_variance, *AGILE[axis // 3])
        noise_estimator, learn, terms = sensor.noise_estimator, sensor.learn, sensor.terms
        self.white = noise_estimator.noise(1.0, 0.01, 100.0, learn)
        self.per_metre = noise_estimator.noise(
            6e-4 if force else 1e-9 if gyro else 1e-5, 1e-9, K("vy", 1e-4) if axis == 1 else 0.1, learn
        )
        # With no map to settle it, a gyro that differs from the wheels in turns is not the one that slips.
        slips = learn and (self.motion.tied_to_map or not gyro)
        per_radian = 1e-6 if force else 5e-8 if gyro else 1e-3 if angular else 2e-5
        self.per_radian = noise_estimator.noise(per_radian, 1e-8, 0.1, slips)
        if defines_units:
            self.motion.calibrate(terms, axis, gyro)
        elif axis == 0 or angular:
            called = {0: "speed", YAW_AXIS: "yaw_rate"}.get(axis, name)
            self.scale = terms.add(f"{called}_scale", 1.0, 0.2 if angular and not gyro else 0.05, 1e-4)
            if axis == YAW_AXIS and not gyro:
                self.veer = terms.add("veer", 0.0, 0.02, 1e-5)
        if force:
            self.model.index[RATE_BIAS] = terms.add(f"{name}_bias", 0.0, 0.2, 2e-4)
        elif gyro:
            called = "gyro" if axis == YAW_AXIS else name
            self.model.index[RATE_BIAS] = terms.add(f"{called}_bias", 0.0, 0.02, 2e-5)

    def configure(self, stddev: float | None) -> None:
        self.given_variance = 0.0 if stddev is None else stddev * stddev
        self.statistics.noise_variance = self.given_variance or self.statistics.noise_variance

    def listen(self, reading: float, variance: float, stamp: float, interval: float) -> bool:
        """Take a reading, before the state is advanced to it. False if no robot could have made it."""
        statistics = self.statistics
        self.stated_variance = self.given_variance or stated(variance) or self.default_variance
        if statistics.count == 0:
            statistics.noise_variance = self.stated_variance
        self.heard = statistics.plausible(reading, stamp, interval)
        if (
            self.gyro_check is not None
            and self.primary
            and self.gyro_check.opposed()
            and self.gyro_check.disowns(self.per_radian.level)
        ):
            self.per_radian.level /= 100.0
        self.held = self.gyro_check is not None and (
            self.gyro_check.holds_gyro(reading, statistics.noise_variance, stamp)
            if self.gyro
            else self.gyro_check.holds_wheels()
        )
        if self.heard:
            statistics.accept(reading, stamp)
        if self.held:
            self.motion.resign(self.axis, self.rank, stamp)
        elif self.heard:
            self.primary = self.motion.claim(self.axis, self.rank, stamp, self.sensor.overdue_at())
            if self.primary:
                self.motion.process_noise_density[self.axis], self.motion.denoised_rate[self.axis] = (
                    statistics.process_noise_density,
                    statistics.denoised_rate,
                )
        return self.heard

    def fuse(self, interval: float, speed: float, turn_rate: float, at_rest: bool) -> bool:
        """Fuse the reading last listened to, as the mean over `interval`, or as the rate now if that is 0."""
        sensor, model, state = self.sensor, self.model, self.motion.state
        averaged = interval >= SHORTEST_INTERVAL
        if not averaged and self.axis < 3 and self.motion.spatial:
            return True  # a spatial base keeps its velocity along the map's axes, and the next reading will do
        model.index[TRAVEL] = self.travel if averaged else self.motion.velocity_index[self.axis]
        planar = not self.motion.spatial
        model.interval, model.speed = interval if averaged else 1.0, self.motion.steady(0) * (planar and not at_rest)
        travel = state.mean[model.index[TRAVEL]]
        reading = self.statistics.last
        if averaged and self.gyro:  # an IMU gives samples, not means
            reading = 0.5 * (reading + self.statistics.before_last)
        elif not averaged and self.primary:  # whatever happened in the gap, it is no fault of the calibration
            state.add_variance(model.index[TRAVEL], (reading - travel) ** 2)
        checked = not self.primary and (self.gyro_check is None or self.gyro_check.proven)
        if self.veer != FIXED:
            model.index[RATE_VEER], model.argument[RATE_VEER] = self.veer if checked else FIXED, state.mean[self.veer]
        if self.scale != FIXED:  # a scale fitted to noise, or to nothing but the motion model, would shrink
            model.steady = self.motion.denoised_rate[self.axis] if planar else travel / model.interval
            informative = model.steady**2 > 1e-3 and checked and not at_rest
            model.index[RATE_SCALE] = self.scale if informative else FIXED
            model.known_scale = model.argument[RATE_SCALE] = state.mean[self.scale]
        slipping = sensor.learn / (max(interval, 0.5 * sensor.period) or 1.0)
        metres, radians = speed * slipping, abs(turn_rate) * slipping
        noise_variance = self.statistics.noise_variance if sensor.learn else self.stated_variance
        noise = self.white.level * noise_variance + self.per_metre.level * metres + self.per_radian.level * radians
        variance = sensor.kalman.predict_measurement(model) + (REST_VARIANCE if at_rest else noise)
        innovation = (0.0 if at_rest else reading) - model.value[0]
        if not self.primary:
            variance += (self.statistics.slope() * SKEW) ** 2 * (not at_rest)
            self.clashes = self.clashes + 1 if innovation * innovation > CLASH * variance else 0
            if self.clashes >= 3:  # a slipping wheel is not a little wrong, so it is given no weight at all
                if self.clashes * sensor.period > BRIEF_CLASH:
                    self.clashed_at = self.motion.time
                return False
            if planar and self.withholds(innovation, interval, speed, turn_rate, at_rest):
                return True
            variance = sensor.huber_variance(innovation, variance)
            if variance == 0.0:
                return False
        elif not at_rest:
            scatter = (
                variance + max(1.0 - self.white.level, 0.0) * noise_variance
            )  # with the noise that does not add up
            sensor.innovations.add(innovation * innovation / scatter, scatter, True)
        if not at_rest:
            sensor.noise_estimator.attribute(self.white, noise_variance)
            sensor.noise_estimator.attribute(self.per_metre, metres)
            sensor.noise_estimator.attribute(self.per_radian, radians)
        sensor.kalman.update(innovation, variance, not self.primary and not at_rest)
        if averaged:
            doubt = noise * interval * interval if self.primary and not at_rest else 0.0
            # The filter spreads an innovation over earlier steps too, which the smooth pose cannot go back to.
            whole = self.primary and self.scale == FIXED and self.is_alone()
            self.motion.correct_increment(
                self.axis, innovation * interval if whole else state.mean[self.travel] - travel, doubt
            )
        return True

    def withholds(self, innovation: float, interval: float, speed: float, turn_rate: float, at_rest: bool) -> bool:
        """On the move, the wheels' veer would pass for the gyro's bias. So they have no say until a stop has shown that
        bias, or until the two differ by more than wheels would explain.
        """
        if self.has_say or self.gyro or self.gyro_check is None:
            return False
        if turn_rate < STRAIGHT:
            self.difference += (innovation - self.difference) * min(interval / DIFFERENCE_TIME, 1.0)
        self.has_say = at_rest or abs(self.difference) > USUAL_VEER * max(speed, 1.0)
        return not self.has_say

    def is_alone(self) -> bool:
        rate_axes = 0
        for k in range(self.motion.travels):
            rate_axes += self.motion.travel_axis[k] == self.axis
        return rate_axes == 1 and not self.motion.spatial

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.statistics.save_or_restore(snapshot)
        if self.gyro and self.gyro_check is not None:
            self.gyro_check.save_or_restore(snapshot)
        self.clashes = snapshot.count(self.clashes)
        self.primary = snapshot.flag(self.primary)
        self.stated_variance = snapshot.number(self.stated_variance)
        self.has_say = snapshot.flag(self.has_say)
        self.difference = snapshot.number(self.difference)
        self.clashed_at = snapshot.number(self.clashed_at)

    def restart(self) -> None:
        self.motion.state.reset(self.travel, 0.0, 0.0)

    def learned_noises(self) -> dict[str, tuple[Noise, float]]:
        name = AXIS_NAMES[self.axis]
        slip = {f"{name}_slip_per_metre": (self.per_metre, 1.0), f"{name}_slip_per_radian": (self.per_radian, 1.0)}
        # vy starts from the `stddev` of vx, which says nothing of its own jitter.
        return slip if name == "vy" else slip | {f"{name}_accumulating": (self.white, self.statistics.noise_variance)}

    def noise(self) -> dict[str, float]:
        name = AXIS_NAMES[self.axis]
        if not self.sensor.learn:
            return {name: sqrt(self.stated_variance)}
        return {
            name: sqrt(self.statistics.noise_variance),
            f"{name}_slip_per_metre": sqrt(self.per_metre.level),
            f"{name}_slip_per_radian": sqrt(self.per_radian.level),
            f"{name}_accumulating": sqrt(self.white.level * self.statistics.noise_variance),
        }
