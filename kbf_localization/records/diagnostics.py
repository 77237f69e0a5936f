"""What the Localizer says about itself, for `/diagnostics` and `summary.json` alike."""

from dataclasses import dataclass, field

OK, WARNING, ERROR = 0, 1, 2


@dataclass(frozen=True)
class Diagnostic:
    """Something wrong with `source` (a sensor's name, or "filter"). `code` is stable; `message` gives the cure."""

    level: int
    source: str
    code: str
    message: str


@dataclass(frozen=True)
class Term:
    """A calibration term. One that the sensors could not observe still has its prior and is not `learned`."""

    value: float
    stddev: float
    learned: bool


@dataclass
class SensorDiagnostics:
    """Counts and means since the start. `nis` is per degree of freedom, over `residuals` scalar residuals."""

    name: str
    kind: str
    topic: str
    rate: float | None = None
    delay: float | None = None
    received: int = 0
    fused: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    residuals: int = 0
    nis: float | None = None
    log_likelihood: float | None = None
    within_3_sigma: float | None = None
    noise: dict[str, float] = field(default_factory=dict)
    calibration: dict[str, Term] = field(default_factory=dict)


@dataclass
class Diagnostics:
    status: str
    sensors: list[SensorDiagnostics]
    findings: list[Diagnostic]
    datum: dict[str, float | None] | None = None
