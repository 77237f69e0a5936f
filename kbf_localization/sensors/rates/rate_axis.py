"""One axis of a sensor that reports speeds or turn rates."""

import cython
from cython.cimports.libc.math import fabs, sqrt

from kbf_localization.core.noise_estimation import Noise
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.models.measurement.rate import Rate
from kbf_localization.sensors.base import Sensor
from kbf_localization.sensors.rates import conflict
from kbf_localization.sensors.rates.conflict import AXIS_NAMES
from kbf_localization.sensors.rates.health import RateHealth
from kbf_localization.sensors.rates.statistics import RateStatistics

if not cython.compiled:
    from kbf_localization.core.model import FIXED
    from kbf_localization.models.measurement.rate import RATE_BIAS, RATE_SCALE, RATE_VEER, TRAVEL
    from kbf_localization.process.base import FORCE_AXIS, YAW_AXIS
    from kbf_localization.sensors.base import stated

AGILE = ((150.0, 4.0), (50.0, 25.0), (200.0, 5000.0))  # the limit and nimbleness of a speed, a turn rate and a force
SKEW = 0.015  # s by which two sensors' clocks and smoothing differ at least; more is learned
REST_VARIANCE = 1e-9  # (m/s)² or (rad/s)²; none, but for rounding
BRIEF_CLASH = 0.4  # s by which a gyro may feel a start before the wheels show it
SHORTEST_INTERVAL = 1e-4  # s
MOST_SLIP = 0.1  # m² or rad² for each metre or radian: a third of the way, beyond which wheels say nothing
SIDE_SLIP = 1e-4  # m² for each metre, at most, of wheels that cannot roll sideways
GYRO_BIAS = 0.02  # rad/s, the usual size
LEAST_TURN, MOST_BIAS = 0.03, 0.2  # rad/s, between which a parked gyro may be biased or may be turning
BIAS_WALK = 4e-10  # (rad/s)² a second, of a gyro that is warm
WARMING_WALK = 1e-8  # and of one that is not, from which it is learned where there is a map
STRAIGHT = 0.05  # rad/s; in a sharper turn, wheels skid too steadily to show a gyro's bias
VEER, VEER_TIME = 0.005, 30.0  # rad/m, the most that is usual, and the s of driving straight that show it
GRIP_TIME = 10.0  # s of driving without a slip before they are trusted to, since slips come in runs
HANDLING_TIME = 2.0  # s; a parked base is not turned slowly and steadily for longer
DEMOTED = 1 << 20  # added to the rank of a source that is held to be wrong
SKID = conflict.SKID
NONE, SLIP, FROZEN, SET_UP = conflict.NONE, conflict.SLIP, conflict.FROZEN, conflict.SIGN


class RateAxis:
    """Fuses each reading as the mean rate since the one before. Its variance is

        white × jitter + (per_metre × speed + per_radian × turn rate) / interval

    The jitter is measured on the readings themselves. How much of it adds up to drift, and how much the wheels slip
    with distance and with turning, are learned from the other sensors. An IMU has no speed, and counts seconds for
    metres.

    The `primary` source leads its axis, and the `health` of its `peers` is judged by their innovations. A faulty one
    has a `cause`, is not fused, and gives the bank the alternative that the leader is wrong instead, for the
    `counter_cause`. In that hypothesis the leader is `demoted` until the two agree again.
    """

    heard: bool
    primary: bool
    demoted: bool
    varies: bool
    turned_for: float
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
        self.health = RateHealth()
        self.peers: list[RateAxis] = []
        self.cause = self.counter_cause = NONE
        angular, force, name = 3 <= axis < FORCE_AXIS, axis >= FORCE_AXIS, AXIS_NAMES[axis]
        self.default_variance = 1e-2 if force else 1e-4 if gyro or axis in (1, 2) else 1e-3
        self.statistics = RateStatistics(self.default_variance, *AGILE[axis // 3])
        noise_estimator, learn, terms = sensor.noise_estimator, sensor.learn, sensor.terms
        self.white = noise_estimator.noise(1.0, 0.01, 100.0, learn)
        self.per_metre = noise_estimator.noise(6e-4 if force else 1e-9 if gyro else 1e-5, 1e-9, MOST_SLIP, learn)
        # With no map to settle it, a gyro that differs from the wheels in turns is not the one that slips.
        slips = learn and (self.motion.tied_to_map or not gyro)
        per_radian = 1e-6 if force else 5e-8 if gyro else 1e-3 if angular else 2e-5
        self.per_radian = noise_estimator.noise(per_radian, 1e-8, MOST_SLIP, slips)
        self.skew = noise_estimator.noise(SKEW**2, SKEW**2, 1.0, learn)
        drifts = slips and gyro and not force and not self.motion.spatial
        self.bias_walk = noise_estimator.noise(WARMING_WALK if drifts else BIAS_WALK, BIAS_WALK, GYRO_BIAS**2, drifts)
        if defines_units:
            self.motion.calibrate(terms, axis, gyro)
        elif axis == 0 or angular:
            called = {0: "speed", YAW_AXIS: "yaw_rate"}.get(axis, name)
            self.scale = terms.add(f"{called}_scale", 1.0, 0.2 if angular and not gyro else 0.05, 1e-4)
            if axis == YAW_AXIS and not gyro:
                self.veer = self.model.index[RATE_VEER] = terms.add("veer", 0.0, 0.02, 1e-5)
        if force:
            self.model.index[RATE_BIAS] = terms.add(f"{name}_bias", 0.0, 0.2, 2e-4)
        elif gyro:
            called = "gyro" if axis == YAW_AXIS else name
            self.model.index[RATE_BIAS] = terms.add(f"{called}_bias", 0.0, GYRO_BIAS, 0.0)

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
        if self.heard:
            statistics.accept(reading, stamp)
            self.varies = self.varies or reading != 0.0
            if self.axis == 1:  # the non-holonomic constraint. A skid-steered base still slides as it turns
                self.per_metre.highest = MOST_SLIP if self.varies else SIDE_SLIP
            if self.peers:
                self.health.is_stuck(reading, 0.0, 1.0)  # to count its repeats
            rank, until = self.rank + DEMOTED * self.demoted, self.sensor.overdue_at()
            self.primary = not self.is_held() and self.motion.claim(self.axis, rank, stamp, until)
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
        if self.gyro and self.axis < FORCE_AXIS and sensor.learn:
            sensor.noise_estimator.add_process_noise(model.index[RATE_BIAS], self.bias_walk, interval)
        if self.scale != FIXED:  # a scale fitted to noise, or to nothing but the motion model, would shrink
            model.steady = self.motion.denoised_rate[self.axis] if planar else travel / model.interval
            model.index[RATE_SCALE] = self.scale if fabs(model.steady) > 2.0 * STRAIGHT and not at_rest else FIXED
            state.mean[self.scale] = min(max(state.mean[self.scale], 1.0 / SKID), SKID)
            model.known_scale = model.argument[RATE_SCALE] = state.mean[self.scale]
        slipping = sensor.learn / (max(interval, 0.5 * sensor.period) or 1.0)
        metres, radians = speed * slipping, abs(turn_rate) * slipping
        noise_variance = self.statistics.noise_variance if sensor.learn else self.stated_variance
        noise = self.white.level * noise_variance + self.per_metre.level * metres + self.per_radian.level * radians
        variance = sensor.kalman.predict_measurement(model) + (REST_VARIANCE if at_rest else noise)
        innovation = (0.0 if at_rest else reading) - model.value[0]
        jitter = self.jitter() * (not at_rest)
        if not self.primary:
            leader = self.leader()
            slope = max(fabs(self.statistics.slope()), 0.0 if leader is None else fabs(leader.statistics.slope()))
            variance += self.skew.level * slope * slope * (not at_rest)
            if not self.agrees(
                leader, innovation, variance + jitter, (noise + jitter) * (not at_rest), interval, at_rest
            ):
                return False
            if not at_rest:
                if planar and leader is not None and self.would_mislead(leader, interval, speed, turn_rate):
                    return True
                variance = sensor.huber_variance(innovation, variance)
                if variance == 0.0:
                    return False
                sensor.noise_estimator.attribute(self.skew, slope * slope)
        else:  # the leader has nothing to be calibrated against but the motion model
            state.consider(self.scale)
            state.consider(self.veer)
            if not at_rest:
                sensor.innovations.add(innovation * innovation / (variance + jitter), variance + jitter, True)
        if not at_rest:
            sensor.noise_estimator.attribute(self.white, noise_variance)
            sensor.noise_estimator.attribute(self.per_metre, metres)
            sensor.noise_estimator.attribute(self.per_radian, radians)
        sensor.kalman.update(innovation, variance, not self.primary and not at_rest)
        if averaged:
            doubt = noise * interval * interval if self.primary and not at_rest else 0.0
            # The filter spreads an innovation over earlier steps too, which the smooth pose cannot go back to.
            whole = self.primary and planar and self.is_alone()
            change = innovation * interval / model.known_scale if whole else state.mean[self.travel] - travel
            self.motion.correct_increment(self.axis, change, doubt)
        return True

    def jitter(self) -> float:
        """The variance of the noise that does not add up, such as an encoder's rounding."""
        return max(1.0 - self.white.level, 0.0) * self.statistics.noise_variance

    def is_held(self) -> bool:
        """Whether its fault is one that lasts, so that it is no use even while it agrees or is alone."""
        return self.cause >= SET_UP or (self.cause == FROZEN and self.health.repeats > 1)

    def is_witness(self) -> bool:
        return self.motion.time < self.sensor.overdue_at() and self.statistics.count > 0 and not self.is_held()

    def leader(self) -> "RateAxis | None":
        for peer in self.peers:
            if peer.primary and self.motion.leader[self.axis] % DEMOTED == peer.rank:
                return peer if self.motion.time < self.motion.led_until[self.axis] else None
        return None

    def agrees(
        self,
        leader: "RateAxis | None",
        innovation: float,
        variance: float,
        white: float,
        interval: float,
        at_rest: bool,
    ) -> bool:
        """Judge a reading against the leader's. A slipping wheel is not a little wrong, so it gets no weight at all."""
        health = self.health
        if leader is None and self.is_held():
            return False
        if leader is not None:
            variance, white = variance + leader.jitter(), white + leader.statistics.noise_variance
            health.compare(self.statistics.trend, leader.statistics.trend, interval)
            if at_rest and self.is_turned(leader, interval):
                return False
        self.turned_for, expected = 0.0, 0.0 if at_rest or leader is None else leader.statistics.steady()
        clashes = health.weigh_rate(innovation, variance, white, expected, interval)
        health.agreed_for = 0.0 if clashes else health.agreed_for + interval * (not at_rest)
        if clashes:
            if health.clashed_for > BRIEF_CLASH:
                health.clashed_at = self.motion.time
            self.dispute(leader)
            if self.cause == SLIP and health.scale.chance > 0.5 and health.scale.age > HANDLING_TIME:
                health.scale.age = 0.0  # a steady factor may be one that was learned from a slip
                self.sensor.terms.forget([self.scale])
        elif self.cause != NONE and health.healthy > 0.5 and self.has_recovered(leader):
            self.cause, self.counter_cause, self.demoted = NONE, NONE, False
        return health.slip.chance < 0.5 and not clashes and (self.cause == NONE or (at_rest and self.cause != FROZEN))

    def would_mislead(self, gyro: "RateAxis", interval: float, speed: float, turn_rate: float) -> bool:
        """On the move, the wheels' skid and veer cannot be told from a gyro's bias. So they are not fused until a stop
        or the map has shown that bias, unless they grip on a straight and differ by more than a veer explains.
        """
        state, bias = self.motion.state, gyro.model.index[RATE_BIAS]
        if self.gyro or bias == FIXED or state.variance(bias) < VEER**2:
            return False
        if self.health.agreed_for < GRIP_TIME or max(turn_rate, fabs(gyro.statistics.trend)) > STRAIGHT:
            return True
        difference = self.statistics.trend - gyro.statistics.trend
        self.difference += (difference - self.difference) * interval / (VEER_TIME + interval)
        return fabs(self.difference) < VEER * max(speed, 1.0)

    def has_recovered(self, leader: "RateAxis | None") -> bool:
        if self.demoted and self.health.agreed_for < HANDLING_TIME:
            return False
        return not self.is_held() or conflict.causes(self, leader)[0] != self.cause

    def is_turned(self, leader: "RateAxis", interval: float) -> bool:
        """Whether a gyro reads too much for a bias while the wheels are at rest. If that lasts, it is one after all."""
        bias, state = leader.model.index[RATE_BIAS], self.motion.state
        offset = 0.0 if bias == FIXED else fabs(leader.statistics.trend - state.mean[bias])
        if not LEAST_TURN < offset < MOST_BIAS:
            return False
        self.turned_for += interval
        if self.turned_for > HANDLING_TIME:
            state.reset(bias, leader.statistics.trend, GYRO_BIAS**2)
        return True

    def dispute(self, leader: "RateAxis | None") -> None:
        """Give the bank the other side of a conflict, once for each account of it that is likely or has lasted."""
        own, theirs = (SLIP, NONE) if leader is None else conflict.causes(self, leader)
        own = max(own, self.cause) if self.cause == conflict.RACING else own  # which shows only in the turns
        if own == self.cause and theirs == self.counter_cause:
            return
        odds = conflict.log_odds(self, leader, own, theirs) if leader is not None else 0.0
        if odds > 0.0 or self.health.clashed_for > BRIEF_CLASH:
            news = theirs > self.counter_cause or (own != self.cause and (odds > 0.0 or own == conflict.SIGN))
            news = news and (odds > 0.0 or not self.demoted)  # or else the bank has that story already
            if news and (odds > (conflict.HOPELESS if self.motion.tied_to_map else conflict.UNLIKELY)):
                self.motion.alternatives.append(conflict.alternative(self, leader, own, theirs))
            self.cause, self.counter_cause = own, max(theirs, self.counter_cause)

    def take_lead(self, leader: "RateAxis", theirs: int, own: int) -> None:
        """Be believed from now on, and from as far back as the two have differed."""
        motion, state, disputed = self.motion, self.motion.state, self.health.disputed
        gap = self.statistics.last - leader.statistics.last
        leader.health.take_blame(self.health)
        if theirs >= conflict.RACING:  # it has been calibrated against nonsense
            self.sensor.terms.forget([self.scale, self.veer])
        leader.cause, leader.counter_cause, leader.demoted, leader.primary = theirs, own, True, False
        self.cause, self.counter_cause, self.demoted, self.primary = NONE, NONE, False, True
        motion.leader[self.axis], motion.led_until[self.axis] = self.rank, self.sensor.overdue_at()
        if self.axis >= 3 or not motion.spatial:
            state.reset(motion.velocity_index[self.axis], self.statistics.last, gap * gap)
        if not motion.spatial:
            motion.correct_increment(self.axis, disputed, 0.0)
        if self.axis == YAW_AXIS and not motion.spatial:
            state.mean[motion.pose_index[YAW_AXIS]] += disputed
        for axis in range(3):
            if self.axis < 3 and motion.pose_index[axis] != FIXED:
                state.add_variance(motion.pose_index[axis], disputed * disputed)

    def is_alone(self) -> bool:
        witnesses = 0
        for peer in self.peers:
            witnesses += peer.is_witness()
        return witnesses == 0

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.statistics.save_or_restore(snapshot)
        self.health.save_or_restore(snapshot)
        self.cause = snapshot.count(self.cause)
        self.counter_cause = snapshot.count(self.counter_cause)
        self.primary = snapshot.flag(self.primary)
        self.demoted = snapshot.flag(self.demoted)
        self.varies = snapshot.flag(self.varies)
        self.stated_variance = snapshot.number(self.stated_variance)
        self.difference = snapshot.number(self.difference)
        self.turned_for = snapshot.number(self.turned_for)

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
