"""Files of detections: CSV, KML or KMZ."""

from pathlib import Path

from kbf_localization.errors import InputError
from kbf_localization.io.files.headings import GEODETIC
from kbf_localization.io.files.kml import kml_entries
from kbf_localization.io.files.positions import MAX_MEGABYTES, csv_entries
from kbf_localization.io.files.text import located, read_text, shown
from kbf_localization.mapping.targets import TargetWorker

LABEL_COLUMNS = ("label", "colour", "color", "class")


def load_detections(path: Path, worker: TargetWorker, column: str | None = None, labelled: bool = True) -> None:
    """`column` names the labels' column in a CSV file."""
    with located(path):
        if path.suffix.lower() in (".kml", ".kmz"):
            entries = kml_entries(path)
        else:
            entries = csv_entries(read_text(path, MAX_MEGABYTES), [column.lower()] if column else LABEL_COLUMNS)
        if not entries:
            raise InputError("holds no detections. Give a row, or a placemark with a Point, for each.")
        if column and not any(entry.name for entry in entries):
            raise InputError(f"has no labels in a column {shown(column)}. Check its header.")
        for place, label, axes, (first, second, height), _ in entries:
            with located(place):
                add = worker.add_fix if axes[0] == GEODETIC[0] else worker.add_point
                add(first, second, height, label if labelled else "")
