"""Targets as CSV, KML, GeoJSON or landmarks. A label is text in each."""

import csv
import io
import json
import math
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from kbf_localization.errors import InputError
from kbf_localization.io.files.headings import AXES, GEODETIC
from kbf_localization.io.files.landmarks import dump_landmarks, text_cell
from kbf_localization.mapping.targets import Target
from kbf_localization.maps.landmarks import Landmarks

COLUMNS = ("id", "label", *GEODETIC, *AXES, "stddev", "detections", "cov_xx", "cov_xy", "cov_yy")


def dumper(path: Path) -> Callable[[list[Target]], str]:
    """What turns targets into the text of this kind of file."""
    dumpers = {".csv": dump_csv, ".kml": _kml, ".geojson": _geojson}
    if path.suffix.lower() not in dumpers:
        raise InputError(f"{path}: is no kind of file for targets. End its name in {' or '.join(dumpers)}.")
    return dumpers[path.suffix.lower()]


def dump_as_landmarks(targets: list[Target]) -> str:
    if not targets:
        raise InputError("no target was found, so there is no landmark file to write.")
    ids, positions, stddevs = zip(*((each.id, each.position, each.stddev) for each in targets), strict=True)
    return dump_landmarks(Landmarks(ids, np.round(positions, 4), stddevs=np.round(stddevs, 6)))


def dump_csv(targets: list[Target]) -> str:
    out = io.StringIO()
    writer = csv.DictWriter(out, COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows(_values(each) | {"id": text_cell(each.id), "label": text_cell(each.label)} for each in targets)
    return out.getvalue()


def _values(target: Target) -> dict[str, Any]:
    """By column. What is not known is left out."""
    (xx, xy), (_, yy) = target.covariance.tolist()
    numbers = (*(target.place or [math.nan] * 3), *target.position, target.stddev, target.detections, xx, xy, yy)
    known = ((name, value) for name, value in zip(COLUMNS[2:], numbers, strict=True) if not math.isnan(value))
    rounded = {name: round(value, 9 if name in GEODETIC[:2] else 6) for name, value in known}
    return {"id": target.id, "label": target.label} | rounded


def _coordinates(target: Target) -> list[float]:
    if not target.place:
        raise InputError("the targets have only x and y. Set `datum` to place them on Earth, or write a .csv file.")
    values = _values(target)
    return [values[name] for name in ("longitude", "latitude", "altitude") if name in values]


def _geojson(targets: list[Target]) -> str:
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": _coordinates(each)},
            "properties": _values(each),
        }
        for each in targets
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}, indent=2, ensure_ascii=False) + "\n"


def _kml(targets: list[Target]) -> str:
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = SubElement(root, "Document")
    for label, members in groupby(targets, lambda each: each.label):
        folder = SubElement(document, "Folder")
        SubElement(folder, "name").text = label
        for target in members:
            placemark = SubElement(folder, "Placemark")
            SubElement(placemark, "name").text = target.id
            data = SubElement(placemark, "ExtendedData")
            for name, value in _values(target).items():
                if not isinstance(value, str):  # viewers show these as HTML
                    SubElement(SubElement(data, "Data", name=name), "value").text = str(value)
            point, coordinates = SubElement(placemark, "Point"), _coordinates(target)
            if len(coordinates) == 3:  # KML's default is on the ground
                SubElement(point, "altitudeMode").text = "absolute"
            SubElement(point, "coordinates").text = ",".join(f"{each:.9f}" for each in coordinates)
    indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(root, encoding="unicode") + "\n"
