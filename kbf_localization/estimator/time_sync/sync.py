"""Puts every measurement on one clock, the sensors' header clock, using only what has arrived so far.

A stamp in line with the others passes untouched. One out of line is never believed alone: a future one is fused
on receipt time, and an old one stays old. If it goes on, the other sensors decide. While they carry on, the one
sensor is wrong; if they all go along, time itself has moved.
"""

from collections import deque

import cython
from cython.cimports.libc.math import INFINITY, NAN, fabs, isfinite

from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.estimator.time_sync.clock_model import ClockModel
from kbf_localization.estimator.time_sync.stamp_monitor import StampMonitor
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.records.measurement import Measurement
from kbf_localization.settings.schema import Settings

if not cython.compiled:
    from kbf_localization.estimator.time_sync.clock_model import AHEAD, LATE
    from kbf_localization.estimator.time_sync.stamp_monitor import CONFIRM

    FUSE, JUMPED = 0, 1

MOST_DOUBTED = 4096  # measurements


class TimeSync:
    """`jumps` counts the times that time went back. Changing to a better clock restarts too, but is not one.

    `restarts` counts both. After JUMPED, `backlog` has what arrived while the jump was being confirmed, aligned anew.
    `set_back` is added to all times, to undo the steps back that were too short to be jumps.
    """

    started: float

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.tolerance = max(settings.rewind_window, 2.0)
        self.late = max(LATE, 2.0 * self.tolerance)
        self.jumps = self.restarts = 0
        self.jump_size = self.set_back = 0.0
        self._forget()

    def make_continuous(self, m: Measurement) -> None:
        """A clock that is set back takes the stamps and the receipts with it, which no late message does."""
        sensor = cython.cast(StampMonitor, self.sensors[m.sensor])
        step = sensor.received - (m.received + self.set_back)
        alike = fabs(sensor.last - (m.stamp + self.set_back) - step) < 0.5 * step
        if 0.5 * CONFIRM < step < self.tolerance and alike and sensor.trusted:
            self.set_back += step + sensor.period
        m.received += self.set_back
        m.stamp += self.set_back * (m.stamp != 0.0)

    def align(self, m: Measurement) -> int:
        """Rewrite `m.stamp` to the time to fuse at. After JUMPED, no earlier time compares with it."""
        sensor = cython.cast(StampMonitor, self.sensors[m.sensor])
        stamp = NAN if sensor.on_receipt else m.stamp - sensor.configured_delay
        if self._trails(stamp, m.received):
            m.stamp = self.clock_model.at(self.clock_model.heard) - self.late
            return FUSE
        if m.received < sensor.received - self.tolerance:
            stamps_go_on = sensor.trusted and stamp >= sensor.newest - self.tolerance
            if not stamps_go_on and not (self.jumps and self.clock_model.heard - self.started < self.tolerance):
                return self._jump(m, sensor.received - m.received)
            self._shift(m.received)

        self.started = min(self.started, m.received)
        self.clock_model.hear(m.received, sensor.period if sensor.period > 0.0 else 0.0)
        now = self.clock_model.at(m.received)
        sensor.note(m.stamp, m.received, now)
        if not isfinite(stamp) or self._unusable(sensor, m.stamp, now):
            if self.doubted:
                self.doubted.append(m.copy())
            m.stamp = now - sensor.configured_delay
            return FUSE
        if m.stamp == 0.0 and not sensor.trusted:  # a simulation's first instant, perhaps, but nothing to steer by
            m.stamp = stamp
            return FUSE
        return self._judge(m, sensor, stamp, now)

    def stamp(self, now: float) -> float:
        """The header clock at `now` on the receive clock."""
        return self.clock_model.at(now + self.set_back)

    def delay(self, sensor: int) -> float | None:
        """The recent mean age of a sensor's stamps on arrival; where the clocks differ, beyond the quickest's."""
        delay = self.sensors[range(len(self.sensors))[sensor]].delay
        return delay if isfinite(delay) else None

    def findings(self) -> list[Diagnostic]:
        found = [sensor.finding(self.settings.rewind_window, AHEAD) for sensor in self.sensors]
        if self.jumps:
            found.append(diagnose("time_jump", "filter", size=self.jump_size, count=self.jumps))
        return [finding for finding in found if finding]

    def _forget(self) -> None:
        self.sensors = [StampMonitor(sensor) for sensor in self.settings.sensors]
        self.clock_model = ClockModel(self.tolerance)
        self.started = INFINITY
        self.disorder = 0.0
        self.doubted: deque[Measurement] = deque(maxlen=MOST_DOUBTED)
        self.backlog: list[Measurement] = []
        self.set_back_at = self.old_stamp = self.old_received = NAN

    def _restart(self, m: Measurement) -> int:
        backlog = self._leading_up_to(m)
        self._forget()
        self.restarts += 1
        for earlier in backlog:
            self.align(earlier)
        self.align(m)
        self.backlog = backlog
        return JUMPED

    def _leading_up_to(self, m: Measurement) -> list[Measurement]:
        """The doubted measurements that are on the same clock as `m`, and the unstamped ones among them."""
        backlog: list[Measurement] = []
        for each in self.doubted:
            waited, sensor = m.received - each.received, self.sensors[each.sensor]
            if 0.0 <= waited < self.late and fabs(m.stamp - each.stamp - waited) < self.tolerance:
                backlog.append(each)
            elif backlog and (sensor.on_receipt or sensor.frozen or not isfinite(each.stamp)):
                backlog.append(each)
        return backlog

    def _jump(self, m: Measurement, size: float) -> int:
        old_stamp = self.clock_model.newest
        old_received = (
            self.clock_model.heard if self.clock_model.heard > m.received + self.tolerance else self.old_received
        )
        self.jumps += 1
        self.jump_size = size
        self._restart(m)
        self.old_stamp, self.old_received = old_stamp, old_received
        return JUMPED

    def _trails(self, stamp: float, received: float) -> bool:
        """Whether this was still on its way when time jumped. It tells of where the robot no longer is."""
        if not self.jumps or self.clock_model.heard - self.started > self.tolerance:
            return False
        if fabs(received - self.old_received) < self.tolerance < received - self.clock_model.heard:
            return True
        near = fabs(stamp - self.old_stamp) < self.tolerance
        return (
            near
            and stamp > self.clock_model.at(self.clock_model.heard) + self.tolerance
            and received < (self.started + self.tolerance)
        )

    def _shift(self, received: float) -> None:
        """Only the receive clock has gone back, so far. Stamps that follow it soon need no confirming."""
        step = received - self.clock_model.heard
        self.old_received = self.clock_model.heard
        self.clock_model.shift(step)
        self.started += step
        self.set_back_at = received
        for sensor in self.sensors:
            sensor.received += step

    def _unusable(self, sensor: StampMonitor, stamp: float, now: float) -> bool:
        """Stamps that stand still while time goes on. In a paused simulation, they all stand still together."""
        if stamp == 0.0 and not sensor.trusted:
            sensor.frozen = sensor.restamped = fabs(now) > self.late or sensor.stuck(now, CONFIRM)
        elif sensor.stuck(now, self.tolerance):
            sensor.frozen = True
            sensor.restamped = self.clock_model.one_clock or self.clock_model.newest > stamp + self.tolerance
            sensor.trusted = sensor.trusted and not sensor.restamped
        return sensor.frozen and sensor.restamped

    def _latest_allowed(self, sensor: StampMonitor, stamp: float, received: float) -> float:
        starting = received - self.started < self.tolerance
        if self.clock_model.one_clock and not (starting and sensor.trusted):
            return received + sensor.lead + AHEAD
        latest = self.clock_model.latest_possible(received)
        if stamp - self.late < latest < stamp < received + AHEAD < stamp + self.late:
            return stamp  # quicker than those before it, and still not ahead of its receipt
        if starting and not self.clock_model.one_clock:
            return latest + self.late  # the first to arrive may have been slow
        return latest + self.tolerance + 2.0 * self.disorder

    def _judge(self, m: Measurement, sensor: StampMonitor, stamp: float, now: float) -> int:
        if not self.clock_model.anchored:
            if m.received - self.started > self.late:  # sensors with no stamps have long since set the clock
                self.clock_model.start(m.received, m.received)
            elif self._others_heard(sensor) and not -self.late <= stamp - m.received <= AHEAD:
                return self._restart(m)
            else:
                self.clock_model.start(stamp, m.received)
                return self._accept(m, sensor, stamp)
        earliest = (sensor.newest if sensor.trusted else now) - self.tolerance
        if earliest <= stamp <= self._latest_allowed(sensor, stamp, m.received):
            return self._accept(m, sensor, stamp)
        return self._dispute(m, sensor, stamp, now)

    def _others_heard(self, sensor: StampMonitor) -> bool:
        for other in self.sensors:
            if other is not sensor and other.received > -INFINITY:
                return True
        return sensor.period > 0.0

    def _accept(self, m: Measurement, sensor: StampMonitor, stamp: float) -> int:
        if sensor.dissent:
            self.doubted.clear()
        self.disorder = max(self.disorder, sensor.newest - stamp)
        self.clock_model.follow(stamp, m.received)
        sensor.accept(stamp, m.received)
        sensor.record_delay(self.clock_model.at(m.received) - stamp)
        m.stamp = stamp
        return FUSE

    def _dispute(self, m: Measurement, sensor: StampMonitor, stamp: float, now: float) -> int:
        offset, age = stamp - now, m.received - self.started
        confirmed = sensor.disagree(offset, now, self.tolerance)
        agreeing, dissenters, contradicted = 0, 0, False
        for other in self.sensors:
            if other.live(now) and other.dissent:
                dissenters += fabs(other.offset - offset) < self.tolerance
            elif other.live(now) and other.trusted:
                agreeing += 1
                contradicted = contradicted or other.seen > sensor.dissent_since + CONFIRM

        unanimous = confirmed and sensor.trusted and not agreeing
        first_was_stray = sensor.delays == 1 and age < self.late
        if offset < 0.0 and sensor.trusted and m.received - self.set_back_at < self.tolerance:
            return self._jump(m, -offset)
        if unanimous and offset < -self.tolerance - 4.0 * self.disorder:
            return self._restart(m) if first_was_stray else self._jump(m, -offset)
        if not self.clock_model.one_clock:
            if self.clock_model.agrees(stamp, m.received) and (confirmed or (age < self.tolerance and not self.jumps)):
                return self._restart(m)  # the receive clock is on this sensor's side
            if unanimous and offset > 0.0 and not first_was_stray:  # a skip forward is only a gap
                for other in self.sensors:
                    other.strays = 0
                return self._accept(m, sensor, stamp)
            if confirmed and age < self.late and dissenters > agreeing and fabs(offset) > self.late:
                return self._restart(m)  # outvoted: the first to speak was the odd one

        if confirmed and (contradicted or (unanimous and offset > 0.0)):
            sensor.trusted = False
        if offset < 0.0 and sensor.trusted:
            self.doubted.append(m.copy())
        sensor.restamped = offset > 0.0 or (offset < -self.late and not sensor.trusted)
        if sensor.restamped or offset < -self.late:
            sensor.strays += sensor.dissent == 1
        else:
            sensor.record_delay(-offset)
        m.stamp = now - sensor.configured_delay if sensor.restamped else stamp
        return FUSE
