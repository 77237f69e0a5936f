"""The fault of a sensor of position whose stamps are further off than its `lag` can take up."""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, NAN

from kbf_localization.core.snapshot import Snapshot
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.estimator.time_sync.delay_fit import LEAST_CHANGE, LONGEST_DELAY, fit_delay
from kbf_localization.maps.geodetic import Earth, on_earth
from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.measurement import Measurement
from kbf_localization.sensors.base import NO_POSE, Sensor

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.core.so3 import compose, exponential, rotate
    from kbf_localization.records.measurement import POSITION, RANGE

TRAIL_STEP = 0.1  # s between the poses that are kept
KEPT = 150  # poses, and twice as many readings
SPACING = 0.19  # s between the readings that are kept of one landmark, since closer ones share their errors
SHORTEST_WAIT, LONGEST_WAIT = 0.5, 6.0  # s between looks, which grows while they find nothing
BACK_OFF = 1.25  # by this factor
LEAST_TRAVEL = 0.1  # m between looks; a base that stands still shows no delay
PROBATION = 10.0  # s within which a new delay that wanders is dropped, as a true one does not
KNOWN = 0.05**2  # s², the variance of a delay that is known
DRIFT = 0.005**2  # s² by which the delay may change between looks
JUMP = 4.0**2  # squared standard deviations, beyond which a delay is another one
FARTHEST = 1e7  # m; a reading beyond it is nonsense


class DelayWatch:
    """Finds the `delay` that the settings lack, and makes it good. It sees only stamps and values, in time order.

    A reading that was taken after its stamp is `held` until the filter has come that far. One that was taken before now
    is fused as from a sensor mounted where this one then was, by the `trail` of the smooth pose. Once the delay is
    known, another is only `suspected` until a second fit agrees.
    """

    def __init__(self, sensor: Sensor, landmarks: Landmarks, earth: Earth) -> None:
        self.sensor, self.motion, self.earth = sensor, sensor.motion, earth
        self.traits = sensor.settings.traits
        self.places = {name: (k, *landmarks.positions[k, :2].tolist()) for k, name in enumerate(landmarks.ids)}
        self.lag = sensor.terms.priors["lag"][0]
        self.readings: tuple = ()
        self.held: tuple = ()
        self.delay, self.variance, self.suspected, self.looked_from = 0.0, INFINITY, NAN, 0.0
        self.wait, self.looked_at, self.found_at = SHORTEST_WAIT, -INFINITY, -INFINITY

    def fuse(self, measurement: Measurement, trail: tuple) -> str | None:
        if self.delay == 0.0 and not self.held:
            return self.sensor.fuse(measurement)
        self.held, now = (*self.held, measurement), measurement.stamp
        reason: str | None = NO_POSE
        while self.held and self.held[0].stamp - self.delay <= now:
            due, self.held = self.held[0].copy(), self.held[1:]
            if due.stamp - self.delay > now - 2.0 * LONGEST_DELAY:
                reason = self.fuse_from_then(due, now, trail)
        return reason

    def fuse_from_then(self, measurement: Measurement, now: float, trail: tuple) -> str | None:
        self.motion.advance(now)
        self.motion.state.reset(self.lag, 0.0, 0.0)  # its model has the velocity of now, not of then
        x, y, yaw = self.motion.local_pose()
        then = pose_at(trail, (now, x, y, yaw), measurement.stamp - self.delay)
        back = cython.declare(cython.double[3])
        back[0], back[1], back[2] = then[0] - x, then[1] - y, 0.0
        sensor, turned = self.sensor, cython.declare(cython.double[9])
        offset, base_R_sensor = cython.declare(cython.double[3]), cython.declare(cython.double[9])
        offset = sensor.offset
        base_R_sensor = sensor.base_R_sensor
        exponential(0.0, 0.0, -yaw, turned)
        rotate(turned, back, back)
        exponential(0.0, 0.0, then[2] - yaw, turned)
        rotate(turned, offset, sensor.offset)
        compose(turned, base_R_sensor, sensor.base_R_sensor)
        sensor.offset[0], sensor.offset[1] = sensor.offset[0] + back[0], sensor.offset[1] + back[1]
        measurement.stamp = now
        reason = sensor.fuse(measurement)
        sensor.offset = offset
        sensor.base_R_sensor = base_R_sensor
        return reason

    def revise(self, measurement: Measurement, trail: tuple) -> bool:
        """Note a reading, and now and then fit the delay. True if that has jumped, and not merely been refined."""
        now = measurement.stamp
        self.note(measurement)
        if now > self.motion.measured_until[0] or self.sensor.is_renewed():  # the trail is a guess, or has no match
            self.readings = ()
        if now < self.looked_at + self.wait or self.motion.distance < self.looked_from + LEAST_TRAVEL:
            return False
        self.looked_at, self.looked_from = now, self.motion.distance
        self.wait = min(self.wait * BACK_OFF, LONGEST_WAIT)
        readings, arm = np.reshape(self.readings, (-1, 5)), complex(self.sensor.offset[0], self.sensor.offset[1])
        delay, variance = fit_delay(np.array(trail), readings, arm, self.delay)
        if (delay - self.delay) ** 2 > max(LEAST_CHANGE**2, JUMP * variance):
            self.wait = SHORTEST_WAIT
            if self.variance < KNOWN and not abs(delay - self.suspected) < LEAST_CHANGE:
                self.suspected, self.readings = delay, ()  # a slip can look like one, but not in fresh readings too
                refuted = self.delay != 0.0 and now < self.found_at + PROBATION
                self.delay *= not refuted
                return refuted
            self.delay, self.variance, self.suspected = delay * (abs(delay) > LEAST_CHANGE), variance, NAN
            self.found_at = now
            return True
        if variance < INFINITY:
            gain = 1.0 / (1.0 + variance / self.variance)
            self.delay += gain * (delay - self.delay) * (self.delay != 0.0)
            self.delay, self.variance = self.delay * (abs(self.delay) > 0.5 * LEAST_CHANGE), gain * variance + DRIFT
        return False

    def note(self, measurement: Measurement) -> None:
        if self.traits.sees_landmarks:
            place, length = self.places.get(measurement.landmark or ""), measurement.values[RANGE]
            if place is None or not 0.0 < length < FARTHEST:
                return
        else:
            place, length = (0, measurement.values[POSITION], measurement.values[POSITION + 1]), NAN
            if not abs(place[1]) + abs(place[2]) < FARTHEST:
                return
        for earlier in reversed(self.readings):
            if earlier[0] < measurement.stamp - SPACING:
                break
            if earlier[1] == place[0]:
                return
        if self.traits.geodetic:
            if self.earth.datum is None or not on_earth(place[1], place[2]):
                return
            place = (0, *self.earth.to_map(place[1], place[2], NAN)[:2])
        self.readings = (*self.readings[-2 * KEPT :], (measurement.stamp, *place, length))

    def findings(self) -> list[Diagnostic]:
        if self.delay == 0.0:
            return []
        settings = self.sensor.settings
        size, way, delay = abs(self.delay), "late" if self.delay > 0.0 else "early", settings.delay + self.delay
        return [diagnose("wrong_delay", settings.name, topic=settings.topic, size=size, way=way, delay=delay)]

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.readings = snapshot.constant(self.readings)
        self.held = snapshot.constant(self.held)
        self.delay = snapshot.number(self.delay)
        self.variance = snapshot.number(self.variance)
        self.suspected = snapshot.number(self.suspected)
        self.found_at = snapshot.number(self.found_at)
        self.wait = snapshot.number(self.wait)
        self.looked_at = snapshot.number(self.looked_at)
        self.looked_from = snapshot.number(self.looked_from)


class DelayWatches:
    """One for each sensor that ties odometry to a known map. They share the `trail`: rows of t x y yaw in odom."""

    def __init__(self, sensors: list[Sensor], landmarks: Landmarks, earth: Earth, odometry: bool) -> None:
        watched = [odometry and each.learn and "lag" in each.terms.priors for each in sensors]
        self.watches = [DelayWatch(each, landmarks, earth) if on else None for each, on in zip(sensors, watched)]  # noqa: B905
        self.trail: tuple = ()
        self.trailed_at = -INFINITY if any(watched) else INFINITY
        self.changed = False

    def fuse(self, sensor: Sensor, measurement: Measurement) -> str | None:
        """Afterwards, `changed` says whether a delay has jumped."""
        watch, motion = self.watches[measurement.sensor], sensor.motion
        reason = sensor.fuse(measurement) if watch is None else watch.fuse(measurement, self.trail)
        if motion.time >= self.trailed_at + TRAIL_STEP and motion.time > -INFINITY:
            self.trail, self.trailed_at = (*self.trail[-KEPT:], (motion.time, *motion.local_pose())), motion.time
        self.changed = watch is not None and watch.revise(measurement, self.trail)
        return reason

    def findings(self) -> list[Diagnostic]:
        return [finding for watch in self.watches if watch for finding in watch.findings()]

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.trail = snapshot.constant(self.trail)
        self.trailed_at = snapshot.number(self.trailed_at)
        for watch in self.watches:
            if watch is not None:
                watch.save_or_restore(snapshot)


def pose_at(trail: tuple, later: tuple, stamp: float) -> tuple[float, float, float]:
    """Between the rows of t x y yaw in the trail, and one that is `later`."""
    for earlier in reversed(trail):
        if earlier[0] < min(stamp, later[0]):
            share = (stamp - earlier[0]) / (later[0] - earlier[0])
            x, y = earlier[1] + share * (later[1] - earlier[1]), earlier[2] + share * (later[2] - earlier[2])
            return x, y, earlier[3] + share * wrap(later[3] - earlier[3])
        later = earlier
    return later[1:]
