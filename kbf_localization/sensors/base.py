"""What the sensor kinds have in common."""

import cython
from cython.cimports.libc.math import INFINITY, M_PI, log, sqrt

from kbf_localization.core.arrays import Array
from kbf_localization.core.model import Model
from kbf_localization.core.noise_estimation import Noise
from kbf_localization.core.snapshot import Snapshot
from kbf_localization.process.base import ProcessModel
from kbf_localization.process.calibration import CalibrationStates, oddities
from kbf_localization.records.diagnostics import Diagnostic, Term
from kbf_localization.records.estimate import Estimate
from kbf_localization.records.measurement import Measurement
from kbf_localization.settings.schema import SensorSettings

if not cython.compiled:
    from kbf_localization.core.angles import wrap
    from kbf_localization.core.so3 import exponential

NOT_FINITE = "not a number"
IMPOSSIBLE = "impossible value"
OUTLIER = "outlier"
FROZEN = "frozen"
NO_POSE = "no pose yet"
WRONG_UNITS = "wrong units"


HUBER_THRESHOLD = 3.0  # squared standard deviations; a larger innovation counts for less the larger it is
LARGEST_SQUARE = 16.0  # that counts towards the recent mean, so that a few outliers raise no alarm
UNMEASURED = 1e3  # drivers mark an axis that they do not measure with a variance of at least this
LOG_TWO_PI = log(2.0 * M_PI)


class InnovationStats:
    """Running sums over a sensor's innovations. Each is counted once, however often it is fused again.

    `log_likelihood` is of those that were fused.
    """

    counting: bool
    judged: int
    count: int
    within_3_sigma: int
    squares: float
    recent_square: float
    log_likelihood: float

    def add(self, square: float, variance: float, fused: bool) -> None:
        if not self.counting:
            return
        self.judged += 1
        self.within_3_sigma += square <= 9.0
        if fused:
            self.count += 1
            self.squares += square
            self.log_likelihood -= 0.5 * (square + log(variance) + LOG_TWO_PI)
            self.recent_square += (min(square, LARGEST_SQUARE) - self.recent_square) / min(self.count, 200)


class Sensor:
    """Fuses one sensor's measurements, in time order. It sits at `offset` on the base, turned by `base_R_sensor`.

    `misfit_factor` is the recent mean of its squared, normalised innovations. `evidence` is the log-likelihood of all
    its ranges, beyond that of ranges taken at random.
    """

    offset: list[float]
    base_R_sensor: list[float]
    gate: float
    period: float
    evidence: float

    def __init__(self, settings: SensorSettings, motion: ProcessModel) -> None:
        self.settings = settings
        self.learn = settings.learn
        self.motion = motion
        self.state = motion.state
        self.kalman = self.motion.kalman
        self.noise_estimator = motion.noise_estimator
        self.terms = CalibrationStates(self.state, self.learn, dict(settings.calibration))
        self.innovations = InnovationStats()
        self.heard_at = -INFINITY
        self.misfit_factor = 1.0
        exponential(0.0, 0.0, 0.0, self.base_R_sensor)

    def set_mount(self, base_T_sensor: Array) -> None:
        self.offset = base_T_sensor[:3, 3].tolist()
        self.base_R_sensor = base_T_sensor[:3, :3].ravel().tolist()

    def configure(self, settings: SensorSettings) -> None:
        """Take the noise that the parameters give, at the start and whenever it changes."""

    def fuse(self, measurement: Measurement) -> str | None:
        """Returns the reason if the measurement was not fused."""
        raise NotImplementedError

    def hear(self, stamp: float) -> float:
        """The time since the last reading. Also follows the usual `period`, which gaps and bursts barely move."""
        interval = stamp - self.heard_at
        self.heard_at = stamp
        if 0.0 < interval < INFINITY:
            self.period += (min(interval, 4.0 * self.period) - self.period) * 0.1 if self.period else interval
        return interval

    def overdue_at(self) -> float:
        return self.heard_at + (max(0.25, 4.0 * self.period) if self.period else 1.5)

    def huber_variance(self, innovation: float, variance: float) -> float:
        """The variance to fuse an innovation with, so that its tails are heavy; 0 if it is beyond the gate."""
        square = innovation * innovation / variance
        fused = square <= self.gate * self.gate
        self.innovations.add(square, variance, fused)
        self.misfit_factor += (min(square, 25.0) - self.misfit_factor) * 0.002 * fused
        return variance * sqrt(max(1.0, square / HUBER_THRESHOLD)) if fused else 0.0

    def fuse_scalar(self, model: Model, reading: float, noise: Noise, amount: float) -> bool:
        """Fuse a reading whose variance is `amount` times one noise. False if it is an outlier."""
        variance = self.kalman.predict_measurement(model) + noise.level * amount
        innovation = wrap(reading - model.value[0]) if model.angular else reading - model.value[0]
        variance = self.huber_variance(innovation, variance)
        if variance > 0.0:
            self.noise_estimator.attribute(noise, amount)
            self.kalman.update(innovation, variance, amount == 1.0)
        return variance > 0.0

    def lead(self) -> float:
        """By how long this sensor's clock shows the others' stamps to be late. Stamps are seldom early."""
        return 0.0

    def add_consider_covariance(self, estimate: Estimate) -> None:
        """Add to the covariance what the filter cannot know of this sensor's errors."""

    def displaced(self) -> None:
        """The pose has been replaced."""

    def refuted(self) -> None:
        """A search has shown the pose to be wrong."""

    def forget(self) -> None:
        """Go back to the prior calibration."""
        self.terms.forget()

    def heed(self, noise: float, misfits: dict[int, float]) -> None:
        """A search has found the pose. It saw this variance in a range, and these landmarks reading long or short."""

    def noise(self) -> dict[str, float]:
        return {}

    def learned_noises(self) -> dict[str, tuple[Noise, float]]:
        """Those of `noise` that are only ever learned, each with the variance that its level is a multiple of."""
        return {}

    def calibration(self) -> dict[str, Term]:
        return self.terms.report()

    def findings(self) -> list[Diagnostic]:
        return list(oddities(self.settings, self.terms.report()))

    def save_or_restore(self, snapshot: Snapshot) -> None:
        self.heard_at = snapshot.number(self.heard_at)
        self.misfit_factor = snapshot.number(self.misfit_factor)
        self.period = snapshot.number(self.period)
        self.evidence = snapshot.number(self.evidence)


def stated(variance: float) -> float:
    """A message's variance, or 0 where it is no real figure."""
    return variance if 0.0 < variance < UNMEASURED else 0.0


def marks_unmeasured(variance: float) -> bool:
    """For modules that are not compiled, which cannot see the constant."""
    return variance >= UNMEASURED
