"""Checks a gyro against the wheels, to catch wrong units, a wrong sign or a frozen reading."""

from cython.cimports.libc.math import INFINITY, exp, fabs, isfinite, sqrt

from kbf_localization.core.snapshot import Snapshot
from kbf_localization.diagnostics.catalogue import diagnose
from kbf_localization.records.diagnostics import Diagnostic
from kbf_localization.sensors.rates.statistics import RateStatistics

LEAST, MOST = 0.3, 2.5  # gyro over wheels, where both are right but the wheels skid or are mis-sized
TURNING, RACING = 0.08, 4.0  # rad/s
EVIDENCE = 0.02  # rad²/s of turning from which the factor is believed
MEMORY = 5.0  # s of turning
PAUSE = 0.5  # s for which a gyro is held out after each disagreement
SUSPECT_SLIP, DISOWNED_SLIP = 0.003, 0.05  # rad² for each rad turned
SETTLING_TURN = 3.0  # rad that must be turned without getting lost, for the map to have settled a sign


class GyroOdometryCheck:
    """A gyro is on probation until it has turned with the wheels, and is held out whenever it disagrees. Once
    `proven` it is believed, and a disagreement is wheel slip.

    Where the two turn opposite ways the wheels are kept, until the map shows that they were the wrong one.
    """

    def __init__(self, wheels: RateStatistics, gyro_name: str, wheels_name: str) -> None:
        self.wheels = wheels
        self.gyro_name, self.wheels_name = gyro_name, wheels_name
        self.judged_at = self.held_until = -INFINITY
        self.product = self.square = self.turned = self.held_for = 0.0
        self.last = self.wheels_then = self.changed_at = 0.0
        self.repeats = 0
        self.proven = self.frozen = self.blames_wheels = self.was_noisy = self.wheels_raced = False

    def factor(self) -> float:
        return self.product / self.square if self.square > EVIDENCE else 1.0

    def opposed(self) -> bool:
        return not self.proven and -MOST < self.factor() < -LEAST

    def holds_wheels(self) -> bool:
        return (self.blames_wheels and self.opposed()) or self.wheels_in_degrees()

    def wheels_in_degrees(self) -> bool:
        """A dead gyro can give the same factor, but not beside wheels that turn faster than any robot."""
        return self.wheels_raced and not self.proven and is_degrees(1.0 / (self.factor() or 1.0))

    def holds_gyro(self, reading: float, noise_variance: float, now: float) -> bool:
        dt, wheels = min(now - self.judged_at, 0.1), self.wheels.steady()
        self.judged_at = now
        if now - self.wheels.accepted_at > 1.5 or not (isfinite(reading) and fabs(reading) < 1e3):
            return self.frozen or not LEAST < self.factor() < MOST
        self.watch_for_freezing(reading, noise_variance, wheels, now)
        if self.frozen:
            return True
        if self.proven and fabs(wheels) > 0.03 and fabs(reading) > 10.0 * fabs(wheels) + 1.0:
            self.proven, self.product, self.square = False, 0.0, 0.0
        if self.proven:
            return False
        margin = TURNING + 3.0 * sqrt(min(self.wheels.noise_variance, 0.01) + min(noise_variance, 1e-3))
        if not min(LEAST * wheels, MOST * wheels) - margin < reading < max(LEAST * wheels, MOST * wheels) + margin:
            self.held_until = now + PAUSE
        self.held_for = self.held_for + dt if now < self.held_until else 0.0
        if fabs(self.wheels.trend) > TURNING:
            kept = exp(-dt / MEMORY)
            self.product = kept * self.product + reading * wheels * dt
            self.square = kept * self.square + wheels * wheels * dt
            self.turned += fabs(wheels) * dt
            self.wheels_raced = self.wheels_raced or fabs(self.wheels.trend) > RACING
        agrees = LEAST < self.factor() < MOST
        self.proven = agrees and self.square > 2.0 * EVIDENCE and now >= self.held_until
        return (not agrees or now < self.held_until) and not self.holds_wheels()

    def watch_for_freezing(self, reading: float, noise_variance: float, wheels: float, now: float) -> None:
        """A noisy gyro never repeats itself for long, and a quiet one not while the wheels' turn changes."""
        if reading != self.last:
            self.last, self.wheels_then, self.changed_at, self.repeats = reading, wheels, now, 0
            self.was_noisy, self.frozen = noise_variance > 4e-6, False
            return
        self.repeats += 1
        differs = fabs(reading - wheels) > 0.5 * TURNING + 2.0 * sqrt(self.wheels.noise_variance)
        unheeded = now - self.changed_at > 0.2 and fabs(wheels - self.wheels_then) > TURNING
        self.frozen = self.frozen or (self.repeats >= 10 and differs and (self.was_noisy or unheeded))

    def refuted(self) -> None:
        """The map contradicts the turns of the sensor that is kept."""
        if self.opposed() and self.turned > 0.2:
            self.blames_wheels, self.turned = not self.blames_wheels, 0.0

    def disowns(self, slip: float) -> bool:
        """Weigh the learned `slip` of the turns that are kept. A filter that does without them never gets lost."""
        if slip > SUSPECT_SLIP:
            self.turned = min(self.turned, SETTLING_TURN / 2.0)
        if slip > DISOWNED_SLIP:
            self.refuted()
            self.turned = -SETTLING_TURN  # what they have bent may yet get it lost, which proves nothing
        return slip > DISOWNED_SLIP

    def findings(self, tied_to_map: bool) -> list[Diagnostic]:
        gyro, wheels, factor = self.gyro_name, self.wheels_name, self.factor()
        if self.frozen:
            return [diagnose("frozen", gyro)]
        if self.proven or (LEAST < factor < MOST and self.judged_at >= self.held_until):
            return []
        if self.opposed():
            wrong, kept = (wheels, gyro) if self.blames_wheels else (gyro, wheels)
            name = "wrong_sign.decided" if tied_to_map and self.turned > SETTLING_TURN else "wrong_sign.undecided"
            return [diagnose(name, wrong, gyro=gyro, wheels=wheels, kept=kept)]
        if is_degrees(factor) or self.wheels_in_degrees():
            wrong, kept, factor = (gyro, wheels, factor) if is_degrees(factor) else (wheels, gyro, 1.0 / factor)
            return [diagnose("wrong_units.yaw_rate", wrong, factor=factor, kept=kept)]
        if self.square > EVIDENCE:
            return [diagnose("gyro_disagrees.factor", gyro, factor=factor, wheels=wheels)]
        return [diagnose("gyro_disagrees.other", gyro, wheels=wheels)] if self.held_for > 2.0 else []

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.judged_at = snapshot.number(self.judged_at)
        self.held_until = snapshot.number(self.held_until)
        self.held_for = snapshot.number(self.held_for)
        self.product = snapshot.number(self.product)
        self.square = snapshot.number(self.square)
        self.turned = snapshot.number(self.turned)
        self.last = snapshot.number(self.last)
        self.wheels_then = snapshot.number(self.wheels_then)
        self.changed_at = snapshot.number(self.changed_at)
        self.repeats = snapshot.count(self.repeats)
        self.proven = snapshot.flag(self.proven)
        self.frozen = snapshot.flag(self.frozen)
        self.blames_wheels = snapshot.flag(self.blames_wheels)
        self.was_noisy = snapshot.flag(self.was_noisy)
        self.wheels_raced = snapshot.flag(self.wheels_raced)


def is_degrees(factor: float) -> bool:
    return 35.0 < fabs(factor) < 90.0
