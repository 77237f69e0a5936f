"""A run's summary in words and figures, for the page and the terminal alike."""

from math import degrees, isnan
from typing import Any, NamedTuple

from kbf_localization.maps.landmarks import Landmarks
from kbf_localization.records.estimate import INITIALIZING, LOST
from kbf_localization.report.findings import of_run

Summary = dict[str, Any]

LEVELS = ("note", "warning", "error")
BAG_COLUMNS = ("Bag", "Status", "Time, s", "Lost, s", "RMSE, m", "NEES", "Fused", "Faults")
LANDMARK_COLUMNS = ("Landmark", "x, m", "y, m", "z, m", "σ, m")
SENSOR_COLUMNS = ("Sensor", "Rate, Hz", "Delay, ms", "Received", "Fused", "Dropped", "NIS", "Within 3σ", "Log-lik.")


class Score(NamedTuple):
    name: str
    value: str
    note: str


def scores(summary: Summary) -> list[Score]:
    """The headline figures: against the truth where there is one, else from the sensors' own residuals."""
    received, fused = (sum(sensor[count] for sensor in summary["sensors"]) for count in ("received", "fused"))
    used = Score("Fused", number(fused / received if received else None, ".1%"), f"{fused:,} of {received:,} readings")
    truth = summary["truth"]
    if not truth or not truth["samples"]:
        return [used] + [
            Score(f"NIS of {sensor['name']}", number(sensor["nis"], ".2f"), "1 when its noise is as assumed")
            for sensor in summary["sensors"]
            if sensor["nis"] is not None
        ]
    result = [Score("Position RMSE", f"{truth['rmse']:.3f} m", f"at worst {truth['max_error']:.2f} m")]
    if "height_rmse" in truth:
        result.append(Score("Height RMSE", f"{truth['height_rmse']:.3f} m", "part of the position's"))
    for name, angle in ("Heading RMSE", truth["yaw_rmse"]), ("Tilt RMSE", truth.get("tilt_rmse")):
        if angle is not None:
            result.append(Score(name, f"{degrees(angle):.2f}°", f"{angle:.4f} rad"))
    if truth["nees"] is not None:
        low, high = truth["nees_band"]
        verdict = "above" if truth["nees"] > high else "below" if truth["nees"] < low else "inside"
        result.append(Score("NEES", f"{truth['nees']:.2f}", f"{verdict} its band, {low:.2f}-{high:.2f}"))
        result.append(Score("In the 95% ellipse", f"{truth['coverage']:.1%}", "of the true positions"))
    return [*result, used]


def statuses(summary: Summary) -> dict[str, str]:
    """The time spent in each, but for a start that took none to speak of."""
    return {
        status: f"{status.replace('_', ' ')} {seconds:.1f} s ({seconds / summary['duration']:.0%})"
        for status, seconds in summary.get("statuses", {}).items()
        if status != INITIALIZING or seconds >= 0.05
    }


def bag_row(summary: Summary | None) -> tuple[str, ...]:
    """One line for a whole replay. None is one that failed."""
    if summary is None:
        return ("failed",)
    truth = summary["truth"] or {}
    return (
        summary["status"].replace("_", " "),
        number(summary["duration"], ".0f"),
        number(summary["statuses"].get(LOST, 0.0), ".0f"),
        number(truth.get("rmse"), ".3f"),
        number(truth.get("nees"), ".2f"),
        next(score.value for score in scores(summary) if score.name == "Fused"),
        str(sum(finding.level > 0 for finding in of_run(summary))),
    )


def sensor_rows(summary: Summary) -> list[tuple[str, ...]]:
    return [
        (
            sensor["name"],
            number(sensor["rate"], ".1f"),
            number(None if sensor["delay"] is None else 1000 * sensor["delay"], ".0f"),
            f"{sensor['received']:,}",
            f"{sensor['fused']:,}",
            f"{sum(sensor['dropped'].values()):,}",
            number(sensor["nis"], ".2f"),
            number(sensor["within_3_sigma"], ".1%"),
            number(sensor["log_likelihood"], ",.2f"),
        )
        for sensor in summary["sensors"]
    ]


def landmark_entries(landmarks: Landmarks) -> list[dict[str, Any]]:
    """A surveyed map, for the summary. A landmark that is level with the sensor has no z."""
    return [
        {"id": name, "x": x, "y": y, "z": None if isnan(z) else z, "stddev": stddev}
        for name, (x, y, z), stddev in zip(
            landmarks.ids, landmarks.positions.tolist(), landmarks.stddevs.tolist(), strict=True
        )
    ]


def landmark_rows(summary: Summary) -> list[tuple[str, ...]]:
    return [
        (entry["id"], *(number(entry[name], ".3f") for name in ("x", "y", "z", "stddev")))
        for entry in summary.get("landmarks", ())
    ]


def drops(summary: Summary) -> list[str]:
    return [
        f"{sensor['name']} dropped {count:,}: {reason}"
        for sensor in summary["sensors"]
        for reason, count in sensor["dropped"].items()
    ]


def number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)
