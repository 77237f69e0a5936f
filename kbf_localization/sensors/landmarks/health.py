"""How one landmark's ranges have been behaving."""

from cython.cimports.libc.math import INFINITY, NAN, fabs, sqrt

from kbf_localization.core.snapshot import Snapshot

LONGEST_BURST = 6.0  # s for which a path is usually blocked, at most
FROZEN_TRAVEL = 0.2  # m
LARGEST_BIAS = 2.0  # m


class LandmarkHealth:
    """`misfits` counts sightings in a row that were far off; `too_short` ones cannot be put down to a blocked path.

    `distrust` rises when the landmark is off while others fit, and falls only slowly once it is `excluded` of
    having been so for long. `offset` is its recent mean residual, which has been `steady_since` some time; it has been
    taken for a bias `bias_resets` times.
    """

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.reset()
        self.last_range = NAN
        self.repeats = self.bias_resets = 0
        self.repeated_from = 0.0

    def reset(self) -> None:
        self.misfits = self.steady_count = 0
        self.excluded = self.too_short = self.was_short = False
        self.distrust = self.offset = self.steady_from = self.steady_at = 0.0
        self.fitted_at = self.steady_since = INFINITY

    def frozen(self, reading: float, distance: float) -> bool:
        """Whether the range has stayed exactly the same while the base moved."""
        if reading != self.last_range:
            self.last_range, self.repeats, self.repeated_from = reading, 0, distance
        self.repeats += 1
        return self.repeats > 5 and distance - self.repeated_from > FROZEN_TRAVEL

    def follow_offset(self, innovation: float, variance: float, now: float, distance: float) -> None:
        stddev = sqrt(variance)
        jumped = fabs(innovation - self.offset) > 4.0 * stddev
        self.offset = innovation if jumped else self.offset + 0.15 * (innovation - self.offset)
        if fabs(self.offset - self.steady_at) > 2.0 * stddev or fabs(self.offset) < 1.5 * stddev:
            self.steady_since, self.steady_from, self.steady_at = now, distance, self.offset
            self.steady_count = 0
        self.steady_count += 1

    def biased(self, now: float, distance: float) -> bool:
        """Whether an offset has lasted for longer, and over more ground, than a blocked path would."""
        lasted = (now - self.steady_since) / (1 << min(self.bias_resets, 10))
        if fabs(self.offset) > LARGEST_BIAS or self.steady_count < 25:
            return False
        return lasted > 60.0 or (lasted > 2.0 * LONGEST_BURST and distance - self.steady_from > 5.0)

    def judge(self, misfit: bool, outvoted: bool, now: float) -> None:
        self.misfits = self.misfits + 1 if misfit else 0
        if self.misfits <= 1 or self.too_short != self.was_short:  # time spent blocked is no part of being short
            self.fitted_at = now
        self.was_short = self.too_short
        if outvoted and (self.too_short or self.lasting(now)):
            self.excluded = self.excluded or now - self.fitted_at > (2.0 if self.too_short else 4.0 * LONGEST_BURST)
            self.distrust += 0.25 * (1.0 - self.distrust)
        elif not misfit:
            self.distrust *= 0.995 if self.excluded else 0.7
            self.excluded = self.excluded and self.distrust > 0.1

    def distrusted(self) -> bool:
        return self.distrust > 0.5

    def lasting(self, now: float) -> bool:
        return now - self.fitted_at > LONGEST_BURST

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.misfits = snapshot.count(self.misfits)
        self.excluded = snapshot.flag(self.excluded)
        self.was_short = snapshot.flag(self.was_short)
        self.too_short = snapshot.flag(self.too_short)
        self.fitted_at = snapshot.number(self.fitted_at)
        self.distrust = snapshot.number(self.distrust)
        self.offset = snapshot.number(self.offset)
        self.steady_since = snapshot.number(self.steady_since)
        self.steady_from = snapshot.number(self.steady_from)
        self.steady_count = snapshot.count(self.steady_count)
        self.steady_at = snapshot.number(self.steady_at)
        self.bias_resets = snapshot.count(self.bias_resets)
        self.last_range = snapshot.number(self.last_range)
        self.repeats = snapshot.count(self.repeats)
        self.repeated_from = snapshot.number(self.repeated_from)
